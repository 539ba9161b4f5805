#include "core/analysis/align/paired_step.h"

#include <algorithm>

#include "core/analysis/align/alignment.h"

namespace twinrun {

PairedStep::PairedStep(const Step& step_a, const Step& step_b, bool resumes)
    : a(&step_a), b(&step_b) {
    const auto set_up_of = [resumes](const Step& step) {
        const bool has_one = resumes && !step.found_state.empty();
        return Ops(step.ops).first(
            has_one ? std::min<std::size_t>(step.found_state.front().ops_before, step.ops.size())
                    : 0);
    };
    for (const OpRecord& op : set_up_of(*a)) {
        ops.push_back({&op, nullptr});
    }
    for (const OpRecord& op : set_up_of(*b)) {
        ops.push_back({nullptr, &op});
    }
    ops_before_resuming = ops.size();

    OpTwins twins(a->ops.size());
    for (const OpPair& pair : align(Ops(a->ops).subspan(set_up_of(*a).size()),
                                    Ops(b->ops).subspan(set_up_of(*b).size()))) {
        ops.push_back(pair);
        if (pair.a != nullptr && pair.b != nullptr) {
            twins[pair.a - a->ops.data()] = pair.b - b->ops.data();
        }
    }
    layers = pair_layers(a->layers, b->layers, twins);
    found_state = pair_layers(a->found_state, b->found_state, twins);
}

}  // namespace twinrun

#include "core/analysis/align/paired_step.h"

#include <algorithm>
#include <unordered_map>

#include "core/analysis/align/alignment.h"
#include "core/base/checksum.h"

namespace twinrun {
namespace {

std::unordered_set<const OpRecord*> find_moved(std::span<const OpPair> ops) {
    std::unordered_set<const OpRecord*> moved;
    std::array<std::unordered_multimap<std::uint64_t, const OpRecord*>, 2> waiting;
    for (const auto& [a, b] : ops) {
        if (a != nullptr && b != nullptr) {
            continue;
        }
        const std::size_t run = a != nullptr ? 0 : 1;
        const OpRecord& op = run == 0 ? *a : *b;
        std::uint64_t key = fold(task_of(op), op.site.module.digest() + op.site.source.digest());
        for (const Operand& output : op.outputs) {
            key = fold(key, static_cast<std::uint64_t>(output.hash));
        }
        if (const auto counterpart = waiting[1 - run].extract(key)) {
            moved.insert({&op, counterpart.mapped()});
        } else {
            waiting[run].emplace(key, &op);
        }
    }
    return moved;
}

}  // namespace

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

    OpMatches matches(a->ops.size());
    for (const OpPair& pair : align(Ops(a->ops).subspan(set_up_of(*a).size()),
                                    Ops(b->ops).subspan(set_up_of(*b).size()))) {
        ops.push_back(pair);
        if (pair.a != nullptr && pair.b != nullptr) {
            matches[pair.a - a->ops.data()] = pair.b - b->ops.data();
        }
    }
    moved_ops = find_moved(std::span(ops).subspan(ops_before_resuming));
    layers = pair_layers(a->layers, b->layers, matches);
    found_state = pair_layers(a->found_state, b->found_state, matches);
}

bool PairedStep::prepares_a_resume(std::size_t place) const {
    const OpRecord& op = ops[place].a != nullptr ? *ops[place].a : *ops[place].b;
    return place < ops_before_resuming || (ops_before_resuming > 0 && op.phase == Phase::setup);
}

}  // namespace twinrun

#include "core/analysis/rounding/dataflow.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace twinrun {

Dataflow::Dataflow(const Step& step) : sources(step.ops.size()), writers(step.layers.size()) {
    std::vector<std::size_t> layers(step.layers.size());
    std::iota(layers.begin(), layers.end(), 0);
    std::ranges::stable_sort(layers, {},
                             [&](std::size_t layer) { return step.layers[layer].ops_before; });
    std::unordered_map<BufferId, OpOutput> last_writes;
    const auto writer_of = [&](const Operand& operand) {
        const auto found = last_writes.find(operand.buffer);
        return found == last_writes.end() || operand.buffer == BufferId::host
                   ? std::nullopt
                   : std::optional(found->second);
    };
    auto layer = layers.begin();
    const auto pass_layers = [&](std::size_t ops) {
        for (; layer != layers.end() && step.layers[*layer].ops_before <= ops; ++layer) {
            writers[*layer] = writer_of(step.layers[*layer].operand);
        }
    };
    for (std::uint32_t op = 0; op < step.ops.size(); ++op) {
        pass_layers(op);
        const auto depend_on = [&](const Operand& operand) {
            if (const auto writer = writer_of(operand); writer && writer->op != op) {
                sources[op].push_back(*writer);
            }
        };
        std::ranges::for_each(step.ops[op].inputs, depend_on);
        for (std::uint32_t number = 0; const Operand& output : step.ops[op].outputs) {
            if (!output.fills_buffer) {
                depend_on(output);
            }
            last_writes[output.buffer] = {op, number++};
        }
    }
    pass_layers(step.ops.size());
}

std::vector<bool> Dataflow::reached_from(std::size_t op) const {
    std::vector<bool> reached(sources.size());
    reached[op] = true;
    for (std::size_t later = op + 1; later < sources.size(); ++later) {
        reached[later] = std::ranges::any_of(
            sources[later], [&](OpOutput source) -> bool { return reached[source.op]; });
    }
    return reached;
}

}  // namespace twinrun

#include "core/analysis/dataflow.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace twinrun {

Dataflow::Dataflow(const Step& step) : inputs(step.ops.size()), writers(step.layers.size()) {
    std::vector<std::size_t> layers(step.layers.size());
    std::iota(layers.begin(), layers.end(), 0);
    std::ranges::stable_sort(layers, {},
                             [&](std::size_t layer) { return step.layers[layer].ops_before; });
    std::unordered_map<BufferId, LayerKey> state;
    for (const FoundState& found : step.found_state) {
        state.emplace(found.operand.buffer, found.key);
    }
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
        Inputs& own = inputs[op];
        const auto depend_on = [&](const Operand& operand) {
            const auto writer = writer_of(operand);
            if (writer && writer->op != op) {
                own.sources.push_back(*writer);
                own.is_from_weights |= inputs[writer->op].is_from_weights;
            }
            return writer.has_value();
        };
        for (const Operand& input : step.ops[op].inputs) {
            const bool was_written = depend_on(input);
            if (const auto found = state.find(input.buffer); found != state.end()) {
                own.state.push_back(found->second);
                own.is_from_weights |= found->second.role == Role::parameter;
            } else if (!was_written && input.hash != Hash::absent) {
                own.from_outside.push_back(&input);
            }
        }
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
    std::vector<bool> reached(inputs.size());
    reached[op] = true;
    for (std::size_t later = op + 1; later < inputs.size(); ++later) {
        reached[later] = std::ranges::any_of(
            inputs[later].sources, [&](OpOutput source) -> bool { return reached[source.op]; });
    }
    return reached;
}

}  // namespace twinrun

#include "core/probe/tap/backward_order.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/base/collect.h"

namespace twinrun::probe {
namespace {

bool is_backward(const BackwardTurn& turn) {
    return turn.thread != std::thread::id();
}

/// For each op, the number of the forward op to sort it by. No op sorts before the ops whose
/// results it uses. That also places the ops that add up gradients, which have no forward op.
std::vector<std::uint32_t> sort_keys(std::span<const OpRecord> ops,
                                     std::span<const BackwardTurn> turns) {
    std::vector<std::uint32_t> keys;
    std::unordered_map<BufferId, std::uint32_t> of_writers;
    for (const OpRecord& op : ops) {
        std::uint32_t key = turns[keys.size()].forward_op;
        for (const auto* operands : {&op.inputs, &op.outputs}) {
            for (const Operand& operand : *operands) {
                const auto writer = of_writers.find(operand.buffer);
                key = writer != of_writers.end() ? std::min(key, writer->second) : key;
            }
        }
        for (const Operand& output : op.outputs) {
            of_writers[output.buffer] = key;
        }
        of_writers.erase(BufferId::host);
        keys.push_back(key);
    }
    return keys;
}

void order_pass(Step& step, std::size_t first, std::span<const BackwardTurn> of_ops,
                std::span<const BackwardTurn> of_layers) {
    const auto ops = std::span(step.ops).subspan(first, of_ops.size());
    std::vector<std::uint32_t> keys = sort_keys(ops, of_ops);
    std::vector<std::size_t> order(ops.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t op) { return keys[op]; });
    auto sorted = collect(order, [&](std::size_t op) { return std::move(ops[op]); });
    std::ranges::move(sorted, ops.begin());

    // A layer's gradient is read just before the backward of the op that made the layer.
    std::ranges::sort(keys, std::greater());
    for (std::size_t layer = 0; layer < of_layers.size(); ++layer) {
        std::uint32_t& place = step.layers[layer].ops_before;
        if (is_backward(of_layers[layer]) && first <= place && place <= first + ops.size()) {
            const auto next =
                std::ranges::lower_bound(keys, of_layers[layer].forward_op, std::greater());
            const bool is_placed = of_layers[layer].forward_op != BackwardTurn::no_forward_op;
            place =
                static_cast<std::uint32_t>(first + (is_placed ? next - keys.begin() : ops.size()));
        }
    }
}

}  // namespace

void order_backward_passes(Step& step, std::span<const BackwardTurn> of_ops,
                           std::span<const BackwardTurn> of_layers) {
    bool has_moved = false;
    for (auto end = of_ops.begin(); end != of_ops.end();) {
        const auto begin = std::find_if(end, of_ops.end(), is_backward);
        end = std::find_if_not(begin, of_ops.end(), is_backward);
        if (std::any_of(begin, end,
                        [&](const BackwardTurn& turn) { return turn.thread != begin->thread; })) {
            order_pass(step, begin - of_ops.begin(), {begin, end}, of_layers);
            has_moved = true;
        }
    }
    if (has_moved) {
        std::ranges::stable_sort(step.layers, {}, &LayerRecord::ops_before);
    }
}

}  // namespace twinrun::probe

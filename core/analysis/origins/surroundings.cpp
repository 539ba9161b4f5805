#include "core/analysis/origins/surroundings.h"

#include <map>
#include <ranges>
#include <unordered_set>

namespace twinrun {
namespace {

/// The forward phase is all that lies outside the backward and the optimizer.
Stage stage_of(const OpRecord& op, const Step& step) {
    if (op.phase != Phase::forward || !op.site.module.empty()) {
        return Stage::in_phase;
    }
    const auto is_in_a_pass = [](const OpRecord& other) {
        return !other.site.module.empty() || other.phase >= Phase::backward;
    };
    const auto earlier = Ops(step.ops.data(), &op) | std::views::reverse;
    if (const auto last = std::ranges::find_if(earlier, is_in_a_pass); last != earlier.end()) {
        return last->phase == Phase::backward ? Stage::after_backward : Stage::in_phase;
    }
    const auto next = std::ranges::find_if(step.ops, is_in_a_pass);
    if (next == step.ops.end()) {
        return step.is_tail ? Stage::after_last_step : Stage::in_phase;
    }
    return next->phase == Phase::forward ? Stage::before_forward : Stage::in_phase;
}

/// Whether each input of the op goes into that step's calls of the same op from the same line.
bool has_inputs_of(const OpRecord& op, const Step& step, const Site& site) {
    std::unordered_set<Hash> taken;
    for (const OpRecord& other : step.ops) {
        if (other.name == op.name && other.site.source == site.source && other.rank == op.rank) {
            for (const Operand& input : other.inputs) {
                taken.insert(input.hash);
            }
        }
    }
    return std::ranges::all_of(op.inputs,
                               [&](const Operand& input) { return taken.contains(input.hash); });
}

/// About a thousand roundings in the wide types, and a few in the narrow ones.
double largest_rounding_of(const OpRecord& op) {
    static const std::map<std::string, double, std::less<>> limits{
        {"float64", 1e-12}, {"float32", 1e-4}, {"float16", 4e-3}, {"bfloat16", 3e-2}};
    double largest = 0;
    for (const Operand& output : op.outputs) {
        const auto limit = limits.find(output.layout->dtype);
        largest = std::max(largest, limit == limits.end() ? 0 : limit->second);
    }
    return largest;
}

/// Ops have no sketches, so the size of a difference shows first in the next layer that it reaches.
bool differs_by_rounding(const OpRecord& op, const PairedStep& step,
                         std::span<const LayerDistance> distances) {
    const auto place = static_cast<std::size_t>(&op - step.a->ops.data());
    for (const LayerPair& layer : step.layers) {
        if (!layer.in_both()) {
            continue;
        }
        const Distance& distance = std::exchange(distances, distances.subspan(1)).front().distance;
        if (distance.differs() && layer.a->ops_before > place) {
            return distance.relative < largest_rounding_of(op);
        }
    }
    return false;
}

}  // namespace

void look_around(Finding& origin, const OpPair& ops, const PairedStep& step,
                 std::span<const LayerDistance> distances) {
    using enum Symptom;
    Symptom& symptom = origin.evidence.symptom;
    if (ops.a == nullptr || ops.b == nullptr) {
        if (const OpRecord* const op = ops.a != nullptr ? ops.a : ops.b) {
            origin.evidence.stage = stage_of(*op, ops.a != nullptr ? *step.a : *step.b);
        }
        return;
    }
    origin.evidence.stage = stage_of(*ops.a, *step.a);
    if ((symptom == changed_outside_ops || symptom == outside_input) &&
        has_inputs_of(*ops.a, *step.b, ops.b->site) &&
        has_inputs_of(*ops.b, *step.a, ops.a->site)) {
        origin.cause = symptom == outside_input ? origin.cause : Cause::data;
        symptom = symptom == outside_input ? reordered_input : reordered_tensors;
    } else if (origin.cause == Cause::unknown && symptom != unread_inputs &&
               !origin.op.starts_with("aten::") && differs_by_rounding(*ops.a, step, distances)) {
        origin.cause = Cause::accumulation_order;
        symptom = symptom == compiled_result || symptom == triton_result ? symptom : rounded_result;
    }
}

}  // namespace twinrun

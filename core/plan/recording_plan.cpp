#include "core/plan/recording_plan.h"

#include <bit>
#include <limits>

namespace twinrun {

std::optional<Level> RecordingPlan::finest_level() const {
    if (settings_.only_times) {
        return std::nullopt;
    }
    const LevelSettings& levels = settings_.levels;
    return levels.detail || !levels.op_steps.empty() ? Level::ops : levels.level;
}

StepPlan RecordingPlan::for_step(StepIndex step, std::uint64_t bytes_stored) const {
    if (settings_.only_times) {
        return {};
    }
    const auto has_step = [step](const StepRange& steps) { return steps.contains(step); };
    const bool has_ops =
        is_detailed(step) || std::ranges::any_of(settings_.levels.op_steps, has_step);
    const Level level = has_ops ? Level::ops : settings_.levels.level;
    const auto& sketched = settings_.sketched_steps;
    const auto& kept = settings_.kept_op;
    const std::uint64_t room = level == Level::state ? 0 : room_in(step, bytes_stored);
    // Differences grow fastest at first. Later, a point now and then shows the curve, and a round
    // number suits the steps at which people save and resume.
    const StepIndex first_full_steps = has_large_model_ ? 20 : 200;
    constexpr StepIndex between_full_steps = 10;
    const bool is_wanted_in_full = has_ops || room > 0 || sketched || settings_.control_seed != 0 ||
                                   step < first_full_steps || step % between_full_steps == 0;
    return {.level = level,
            .finds_state = level > Level::state || step == 0,
            .tensor_bytes = room,
            .stores_idle_state = settings_.tensors.policy == TensorPolicy::all ||
                                 settings_.tensors.only_step || is_detailed(step),
            .is_brief = !is_wanted_in_full,
            .op_sketches = sketched && sketched->contains(step),
            .read_out_sketches = sketched.has_value(),
            .control_seed = settings_.control_seed,
            .widens = settings_.widens,
            .kept_op = kept && kept->step == step ? kept : std::nullopt};
}

bool RecordingPlan::is_detailed(StepIndex step) const {
    return settings_.levels.detail && settings_.levels.detail->contains(step);
}

std::uint64_t RecordingPlan::room_in(StepIndex step, std::uint64_t bytes_stored) const {
    const auto& [policy, budget, only_step] = settings_.tensors;
    if (policy == TensorPolicy::all || is_detailed(step)) {
        return std::numeric_limits<std::uint64_t>::max();
    }
    const bool is_due =
        only_step ? step == *only_step : std::popcount(static_cast<std::uint64_t>(step)) <= 1;
    return policy == TensorPolicy::automatic && is_due ? budget - std::min(bytes_stored, budget)
                                                       : 0;
}

}  // namespace twinrun

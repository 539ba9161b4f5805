#pragma once

#include <bit>
#include <limits>

#include "core/plan/probe_settings.h"

namespace twinrun {

/// What the probe records of one step.
struct StepPlan {
    bool seconds = false;
    bool ops = false;
    bool layers = false;             ///< Their fingerprints, with the losses and the state.
    std::uint64_t tensor_bytes = 0;  ///< The room for tensors that are stored in full.
    bool op_sketches = false;
    bool read_out_sketches = false;
    std::uint64_t control_seed = 0;  ///< Unless it is 0, each op's results are moved by an ULP.
};

/// Decides for each step what is recorded. No other part of the probe reads these settings.
class RecordingPlan {
public:
    explicit RecordingPlan(const ProbeSettings& settings)
        : tensors_(settings.tensors),
          only_times_(settings.only_times),
          sketched_steps_(settings.sketched_steps),
          control_seed_(settings.control_seed) {}

    /// Whether any step records ops. If none does, they need not be tapped at all.
    [[nodiscard]] bool has_ops() const { return !only_times_; }

    /// `bytes_stored` is what the tensors of the earlier steps have taken.
    [[nodiscard]] StepPlan for_step(StepIndex step, std::uint64_t bytes_stored) const {
        if (only_times_) {
            return {.seconds = true};
        }
        StepPlan plan{.ops = true,
                      .layers = true,
                      .op_sketches = sketched_steps_ && sketched_steps_->contains(step),
                      .read_out_sketches = sketched_steps_.has_value(),
                      .control_seed = control_seed_};
        if (tensors_.policy == TensorPolicy::all) {
            plan.tensor_bytes = std::numeric_limits<std::uint64_t>::max();
        } else if (tensors_.policy == TensorPolicy::automatic &&
                   std::popcount(static_cast<std::uint64_t>(step)) <= 1) {
            plan.tensor_bytes = tensors_.budget - std::min(bytes_stored, tensors_.budget);
        }
        return plan;
    }

private:
    TensorSettings tensors_;
    bool only_times_;
    std::optional<StepRange> sketched_steps_;
    std::uint64_t control_seed_;
};

}  // namespace twinrun

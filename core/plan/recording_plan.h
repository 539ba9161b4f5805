#pragma once

// In a brief step, every layer, gradient and weight is hashed, and only the losses get a sketch.
// The optimizer's elementwise ops are recorded without reading their tensors, since all state is
// read at the step's end. On a CPU, the state at the step's start keeps its hash from the step
// before if a sample of it is unchanged. Steps that store tensors, zoomed steps and the runs that
// judge rounding are never brief.

#include "core/plan/probe_settings.h"

namespace twinrun {

/// What the probe records of one step.
struct StepPlan {
    std::optional<Level> level;      ///< Empty if the step is only timed.
    bool finds_state = false;        ///< Weights and other state are also read at the step's start.
    std::uint64_t tensor_bytes = 0;  ///< The budget for tensors that are stored in full.
    bool stores_idle_state = false;  ///< Also a large model's weights, though none is trained.
    /// Layers get no sketches, the optimizer's elementwise ops are not read, and state keeps its
    /// hash from the end of the step before.
    bool is_brief = false;
    bool op_sketches = false;
    bool read_out_sketches = false;
    std::uint64_t control_seed = 0;  ///< Unless it is 0, each op's results are moved by an ULP.
    bool widens = false;             ///< It computes in float32 where the program asks for 16 bits.
    std::optional<OpAddress> kept_op;

    [[nodiscard]] bool has(Level wanted) const { return level >= wanted; }
};

/// Decides for each step what is recorded. No other part of the probe reads these settings.
class RecordingPlan {
public:
    explicit RecordingPlan(ProbeSettings settings) : settings_(std::move(settings)) {}

    /// The finest level of any step. Below `ops`, ops need not be tapped at all.
    [[nodiscard]] std::optional<Level> finest_level() const;

    /// `bytes_stored` is the size of the tensors that earlier steps have stored.
    [[nodiscard]] StepPlan for_step(StepIndex step, std::uint64_t bytes_stored) const;

    /// Brief steps then begin sooner.
    void note_large_model() { has_large_model_ = true; }

    [[nodiscard]] bool emulates() const { return settings_.kernels.uses(KernelMode::shuffled); }

private:
    [[nodiscard]] bool is_detailed(StepIndex step) const;
    [[nodiscard]] std::uint64_t room_in(StepIndex step, std::uint64_t bytes_stored) const;

    ProbeSettings settings_;
    bool has_large_model_ = false;
};

}  // namespace twinrun

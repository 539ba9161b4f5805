#pragma once

// Whether two runs differ by more than rounding, as data. The fields' names are those of the JSON
// report, and docs/rounding.md explains the method.

#include "core/analysis/leads/lead.h"
#include "core/trace/floors.h"

namespace twinrun {

enum class FloorSource : std::uint8_t { control_runs, estimate, equal_bits };
constexpr auto names_of(FloorSource /*tag*/) {
    return enum_names("control runs", "estimate", "equal bits");
}

/// What was seen at the first result that rounding does not explain.
TWINRUN_ENUM(Excess, result, missing_op, not_finite, missing_gradient, scaled, scaled_loss,
             other_weights, other_inputs, random_draws, settings);

struct Beyond {
    TWINRUN_RECORD(Beyond);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(Phase, phase) = Phase::forward;
    TWINRUN_FIELD(std::string, module);
    TWINRUN_FIELD(std::string, op);
    TWINRUN_FIELD(std::string, source);
    /// The user's own line, if the source is a library's.
    TWINRUN_FIELD(std::string, caller, .column = "called_from");
    TWINRUN_FIELD(std::string, change_at);
    TWINRUN_FIELD(Side, run) = Side::b;  ///< Whose op and line those are.
    /// The op was picked by sketches of every op's result, and not by the ops' names alone.
    TWINRUN_FIELD(bool, narrowed) = false;

    // The tensor in which it showed, by its name in run A.
    TWINRUN_FIELD(std::string, layer);
    TWINRUN_FIELD(Role, role) = Role::output;
    TWINRUN_FIELD(double, distance) = 0;  ///< Relative, as is the floor.
    TWINRUN_FIELD(double, floor) = 0;

    TWINRUN_FIELD(Excess, excess, .column = "symptom") = Excess::result;
    TWINRUN_FIELD(std::optional<double>, factor);  ///< If run B's tensor is a multiple of run A's.
    TWINRUN_FIELD(std::string, weight);            ///< One that differs from the start.
    TWINRUN_FIELD(std::vector<ValueDifference>, values);  ///< The optimizers' settings.
};

/// Why there is no answer.
TWINRUN_ENUM(Undecided, nothing_paired, few_weights_paired, no_result_paired, no_power,
             incomplete_runs);

struct UnpairedLayer {
    TWINRUN_RECORD(UnpairedLayer);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(LayerKey, key, .storage = Storage::flat);
};

struct RoundingReport {
    TWINRUN_RECORD(RoundingReport);
    TWINRUN_FIELD(std::optional<bool>, within);
    TWINRUN_FIELD(std::optional<Beyond>, first_beyond);
    /// The relative error that would have shown in any layer's output of the first step.
    TWINRUN_FIELD(std::optional<double>, resolution);
    TWINRUN_FIELD(FloorSource, floor_from) = FloorSource::estimate;
    TWINRUN_FIELD(std::optional<Undecided>, undecided);
    /// The same for all gradients as one vector.
    TWINRUN_FIELD(std::optional<double>, gradient_resolution);
    TWINRUN_FIELD(std::int64_t, steps_compared) = 0;
    /// So many steps passed before the floor was too high to show anything.
    TWINRUN_FIELD(std::int64_t, steps_with_power) = 0;
    TWINRUN_FIELD(std::int64_t, losses_compared) = 0;  ///< Counts steps.
    TWINRUN_FIELD(std::int64_t, tensors_compared) = 0;
    /// Of those, the rearranged ones that were not stored in full.
    TWINRUN_FIELD(std::int64_t, compared_by_norm) = 0;
    TWINRUN_FIELD(std::int64_t, compared_in_shared_rows) = 0;
    /// Outputs whose floor is too high from the first step on. The resolution leaves them out.
    TWINRUN_FIELD(std::int64_t, layers_without_power) = 0;
    TWINRUN_FIELD(std::vector<Side>, control_runs);  ///< For each, the run whose command it ran.
    /// Runs that their own controls are far from at once. Those controls set no floor.
    TWINRUN_FIELD(std::vector<Side>, not_repeating);
    TWINRUN_FIELD(std::vector<UnpairedLayer>, unpaired);
    Floors floors;  ///< Sessions store these apart.
};

}  // namespace twinrun

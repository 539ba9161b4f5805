#pragma once

// Whether two runs differ by more than rounding, as data. The fields' names are those of the JSON
// report, and docs/two-versions.md explains the method.

#include "core/analysis/outputs.h"
#include "core/analysis/rounding/grafts.h"
#include "core/analysis/rounding/precision.h"

namespace twinrun {

enum class FloorSource : std::uint8_t { control_runs, estimate, equal_bits, float64 };
constexpr auto names_of(FloorSource /*tag*/) {
    return enum_names("control runs", "estimate", "equal bits", "float64");
}

/// Why there is no answer.
TWINRUN_ENUM(Undecided, nothing_paired, few_weights_paired, no_result_paired, no_power,
             incomplete_runs, other_lengths, not_repeating, few_steps_judged, few_rows_judged,
             other_results);

struct UnpairedLayer {
    TWINRUN_RECORD(UnpairedLayer);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(LayerKey, key, .storage = Storage::flat);
};

struct RoundingReport {
    TWINRUN_RECORD(RoundingReport);
    TWINRUN_FIELD(std::optional<bool>, within);
    TWINRUN_FIELD(std::optional<Finding>, first_beyond);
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
    /// Runs whose control was far from them at once, or got other random inputs.
    TWINRUN_FIELD(std::vector<Side>, not_repeating);
    TWINRUN_FIELD(std::vector<UnpairedLayer>, unpaired);
    /// Of the printed text and the files that differ.
    TWINRUN_FIELD(std::int64_t, outputs_judged) = 0;
    TWINRUN_FIELD(std::int64_t, outputs_not_judged) = 0;
    TWINRUN_FIELD(std::optional<OutputComparison>, unpaired_output);  ///< For `other_results`.
    TWINRUN_FIELD(std::optional<Grafts>, grafts);
    TWINRUN_FIELD(std::string, why_not_grafted);
    /// For each run that computes in 16 bits and was run again in float32.
    TWINRUN_FIELD(std::vector<NarrowRun>, precision);
    TWINRUN_FIELD(bool, is_widened) = false;  ///< The answer is about those runs in float32.
    TWINRUN_FIELD(std::string, why_not_widened);
    /// The finding is one of the 16-bit runs, and widening makes it go.
    TWINRUN_FIELD(bool, agree_in_float32) = false;
    /// Where two 16-bit runs first differ in any bit.
    TWINRUN_FIELD(std::optional<Roundings>, first_rounded_apart);
    bool has_rearranged_weights = false;
    bool has_unjudged_rows = false;  ///< At most half of a batch was compared.
    bool has_judged_a_read_out =
        false;      ///< With one shape in both runs, and so with all of its rows.
    Floors floors;  ///< Sessions store these apart.
};

}  // namespace twinrun

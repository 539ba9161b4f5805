#pragma once

// What running the program again has added to a comparison.

#include "core/analysis/fix/fix_search.h"
#include "core/analysis/replay/explanation.h"
#include "core/trace/kept_tensor.h"
#include "core/trace/stored_source.h"

namespace twinrun {

TWINRUN_ENUM(ZoomOutcome,
             same_runs,   // The second pair repeated the first, and its ops were put into that.
             other_runs,  // It went another way, and has taken the first pair's place.
             hid,         // It did not part in a step that had its ops.
             not_made);

constexpr StepIndex steps_around_a_difference = 2;

/// For a finding in a step without its ops.
inline StepRange steps_to_zoom_into(const Finding& finding) {
    return {std::max<StepIndex>(0, finding.step - steps_around_a_difference),
            finding.step + steps_around_a_difference};
}

/// A second pair of runs with every op, after a first one parted at a coarser level.
struct Zoom {
    TWINRUN_RECORD(Zoom);
    TWINRUN_FIELD(ZoomOutcome, outcome) = ZoomOutcome::not_made;
    TWINRUN_FIELD(Level, from_level) = Level::state;
    TWINRUN_FIELD(StepIndex, first_parted_at) = 0;
    TWINRUN_FIELD(StepIndex, last_step) = 0;  ///< Of the second pair.
    TWINRUN_FIELD(std::string, why_not);
};

/// One of the origin's inputs or outputs that differs between the runs.
struct OperandDifference {
    TWINRUN_RECORD(OperandDifference);
    TWINRUN_FIELD(KeptKind, kind) = KeptKind::inputs;
    TWINRUN_FIELD(std::uint32_t, number) = 0;
    TWINRUN_FIELD(std::string, layout_a);
    TWINRUN_FIELD(std::string, layout_b);
    // The rest is filled in if both have one layout.
    TWINRUN_FIELD(std::int64_t, elements) = 0;
    TWINRUN_FIELD(std::int64_t, differing) = 0;
    TWINRUN_FIELD(std::vector<std::int64_t>, at);  ///< The element that differs most.
    TWINRUN_FIELD(std::string, a);
    TWINRUN_FIELD(std::string, b);
};

struct OriginValues {
    TWINRUN_RECORD(OriginValues);
    TWINRUN_FIELD(StepIndex, step) = 0;
    /// The second pair parted at the same op, but with other values than the session's runs.
    TWINRUN_FIELD(bool, are_from_other_runs) = false;
    TWINRUN_FIELD(std::vector<OperandDifference>, operands);
    /// How many of the op's tensors that differ were too large for the budget.
    TWINRUN_FIELD(std::int64_t, beyond_budget) = 0;
    TWINRUN_FIELD(std::string, why_not);
};

TWINRUN_ENUM(SearchOutcome, found,
             no_input,      // The difference stayed though all inputs were the same.
             not_repeated,  // All trials gave one result, so the difference did not come back.
             undecided,     // It depends on the inputs, and no single one was found.
             too_long,      // The trials would take more than a few minutes.
             not_made);

/// What a trial gave at the place of the first difference.
TWINRUN_ENUM(TrialResult, as_run_a, as_run_b, other, failed);

struct PinnedTrial {
    TWINRUN_RECORD(PinnedTrial);
    /// Runs A and B record no sets, hashes, ids and variables. So a trial that varies those takes
    /// values from an earlier trial, which has this number from 1. It is 0 for run A.
    TWINRUN_FIELD(std::int64_t, compared_with) = 0;
    TWINRUN_FIELD(bool, follows_variables) = false;
    TWINRUN_FIELD(std::vector<std::string>, pinned);  ///< The lines that had that run's values.
    TWINRUN_FIELD(std::int64_t, released) = 0;
    TWINRUN_FIELD(TrialResult, result) = TrialResult::other;
    TWINRUN_FIELD(std::int64_t, repeats_trial) = 0;  ///< The first with the same `other` result.
};

/// The search for the input that causes the first difference.
struct CauseSearch {
    TWINRUN_RECORD(CauseSearch);
    TWINRUN_FIELD(SearchOutcome, outcome) = SearchOutcome::not_made;
    TWINRUN_FIELD(std::vector<PinnedTrial>, trials);
    TWINRUN_FIELD(std::string, why_not);
    TWINRUN_FIELD(Finding, finding);  ///< The first difference, with what the trials have shown.
    TWINRUN_FIELD(StoredSource, source, .storage = Storage::flat);  ///< Around the causes.
};

struct TrialResults {
    TWINRUN_RECORD(TrialResults);
    TWINRUN_FIELD(std::optional<Zoom>, zoom);
    TWINRUN_FIELD(std::optional<CauseSearch>, cause_search);
    TWINRUN_FIELD(std::optional<OriginValues>, origin_values);
    TWINRUN_FIELD(std::optional<Explanation>, explanation, .storage = Storage::by_hand);
    TWINRUN_FIELD(std::optional<Fix>, fix, .storage = Storage::by_hand);
    std::vector<OtherGrowth> others;

    // Only those that are yet to be saved. A session's are read when they are looked at.
    std::vector<KeptTensor> kept_tensors;
    std::vector<Tensor> replayed_inputs;
};

}  // namespace twinrun

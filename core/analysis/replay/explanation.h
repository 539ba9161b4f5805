#pragma once

// What came of running the first difference's op many times on the very inputs that it had.

#include "core/trace/journal_reader.h"

namespace twinrun {

/// The replays in one run's set-up.
struct Replays {
    TWINRUN_RECORD(Replays);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(KernelMode, kernel) = KernelMode::stock;
    TWINRUN_FIELD(std::int64_t, count) = 0;
    TWINRUN_FIELD(std::int64_t, distinct_results) = 0;
    TWINRUN_FIELD(std::int64_t, elements) = 0;
    TWINRUN_FIELD(std::int64_t, differing_elements) = 0;  ///< In which any two replays differ.
    /// The widest gap between one element's least and greatest finite value.
    TWINRUN_FIELD(double, largest_absolute, .column = "largest_abs") = 0;
    TWINRUN_FIELD(std::uint64_t, largest_ulps) = 0;
    TWINRUN_FIELD(std::int64_t, contested_cells) = 0;
    /// For each replay, ‖result − reference‖ / ‖reference‖, where the reference is the same op in
    /// float64. None if it has no such kernel, or overwrites and so has no right answer.
    TWINRUN_FIELD(std::vector<double>, errors, .column = "float64_errors");
};

struct Explanation {
    TWINRUN_RECORD(Explanation);
    TWINRUN_FIELD(std::string, why_not);  ///< The error that ended the replays, if one did.
    TWINRUN_FIELD(std::optional<Call>, call, .storage = Storage::by_hand);
    TWINRUN_FIELD(bool, has_inputs) = false;
    TWINRUN_FIELD(std::vector<Replays>, replays);  ///< Run A's, and run B's if its set-up differs.
};

/// Reads the results that follow `start` in the journal of that op's replay. `twin` is the same
/// call in the other run.
Replays tally_replays(const OpRecord& op, const OpRecord& twin, const ReplayStart& start,
                      JournalReader& journal);

}  // namespace twinrun

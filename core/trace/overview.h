#pragma once

// The summaries of a whole run and a whole comparison, which are small enough to keep in memory.

#include "core/trace/floors.h"
#include "core/trace/kept_tensor.h"
#include "core/trace/run.h"
#include "core/trace/scalar_series.h"
#include "core/trace/step_comparison.h"
#include "core/trace/stored_source.h"

namespace twinrun {

struct RunOverview {
    TWINRUN_RECORD(RunOverview);
    TWINRUN_FIELD(RunInfo, info, .storage = Storage::flat);
    TWINRUN_FIELD(RunEnd, end, .storage = Storage::flat);
    TWINRUN_FIELD(std::int64_t, steps) = 0;
    TWINRUN_FIELD(bool, emulated) = false;
    /// A recording's losses, or all series of a log. The first is the one that is trained on.
    TWINRUN_FIELD(std::vector<ScalarSeries>, losses, .storage = Storage::by_hand);
    TWINRUN_FIELD(ResumePoints, resume_points, .storage = Storage::flat);
    /// For a log: some of its step numbers were counted, because the file prints none.
    TWINRUN_FIELD(bool, steps_were_counted) = false;
    TWINRUN_FIELD(StoredSource, source, .storage = Storage::flat);
    /// The finding on its first NaN or infinity. Empty if it has none.
    TWINRUN_FIELD(std::string, nonfinite_json, .column = "first_nonfinite");

    void add(const Step& step);
};

struct ComparisonOverview {
    TWINRUN_RECORD(ComparisonOverview);
    TWINRUN_FIELD(std::string, report_json, .column = "report");
    TWINRUN_FIELD(std::vector<GrowthPoint>, growth);
    TWINRUN_FIELD(std::vector<FindingId>, harmless);  ///< Sorted.
};

TWINRUN_ENUM(OtherKind,
             repeat,     ///< One more copy, against run A.
             reference,  ///< A run that is meant to differ, against run A.
             before,     ///< The two runs before the fix.
             first_pair  ///< The first two runs, if a pair with more detail has replaced them.
);

struct OtherGrowth {
    TWINRUN_RECORD(OtherGrowth);
    TWINRUN_FIELD(OtherKind, kind) = OtherKind::repeat;
    TWINRUN_FIELD(std::string, label, .storage = Storage::by_hand);
    TWINRUN_FIELD(bool, diverged) = false;
    TWINRUN_FIELD(std::vector<GrowthPoint>, growth, .storage = Storage::by_hand);
};

/// What a session keeps of the runs that were made in addition to its own two.
struct OtherRuns {
    TWINRUN_RECORD(OtherRuns);
    /// Empty unless `twinrun fix` wrote the session.
    TWINRUN_FIELD(std::string, fix_json, .column = "fix");
    TWINRUN_FIELD(std::vector<OtherGrowth>, curves, .storage = Storage::by_hand);
};

/// All that trials add to a session. A part that is empty is not stored.
struct StoredTrials {
    OtherRuns other_runs;
    std::optional<StoredRounding> rounding;
    std::string closer_look;  ///< The zoom and the values at the origin, as JSON.
    std::string explanation;  ///< The replays, as JSON.
    std::vector<KeptTensor> kept_tensors;
    std::vector<Tensor> replayed_inputs;
};

}  // namespace twinrun

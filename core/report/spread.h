#pragma once

// Sets a session's own growth beside that of its other runs.

#include "core/analysis/distances/growth_story.h"
#include "core/report/plots.h"

namespace twinrun {

/// The steadiest curve of the growth plot, which its story and the other runs go by.
Series leading_series(const Results& results);

/// Empty unless the runs diverged.
std::optional<GrowthStory> story_of(const Results& results);

/// How far all copies are from run A in one step. 0 is a copy that is equal.
struct Band {
    StepIndex step = 0;
    double lowest = 0;
    double highest = 0;
};

/// Empty without repeats.
std::vector<Band> band_of(const Results& results, Series series);

/// From the floor up to the most that rounding is allowed. Empty without floors.
std::vector<Band> floor_band_of(const Results& results, Series series);

/// The curve whose floor says the most: that of the first result beyond rounding, or the outputs.
Series series_for_floor(const Results& results);

struct Copies {
    std::int64_t count = 0;  ///< With runs A and B.
    std::int64_t diverged = 0;
    Band last;
};

std::optional<Copies> copies_of(const Results& results);

/// Null if the session has none.
const OtherGrowth* find_other(const Results& results, OtherKind kind);

/// In the last step that it shares with the session. Empty if there is none, or the curve has no
/// such series.
std::optional<Gap> last_gap(const Results& results, const OtherGrowth& other);

/// How far the copies and the reference end from run A's loss.
struct FinalLossGaps {
    TWINRUN_RECORD(FinalLossGaps);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(double, twins) = 0;
    TWINRUN_FIELD(std::optional<double>, copies);  ///< The largest.
    TWINRUN_FIELD(double, reference) = 0;
};

/// In the last step in which run B and the reference were both compared by their loss.
std::optional<FinalLossGaps> final_loss_gaps(const Results& results);

}  // namespace twinrun

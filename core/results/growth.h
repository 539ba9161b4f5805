#pragma once

// How the distance between two runs grows, alone and beside that of the session's other runs.

#include "core/analysis/distances/growth_story.h"
#include "core/results/results.h"

namespace twinrun {

/// A curve of the growth plot.
TWINRUN_ENUM(Series, loss, outputs, gradients, weights);

const Distance& distance_of(const GrowthPoint& point, Series series);

/// Absolute for the loss, whose size means something by itself, and otherwise relative.
double plotted_value(const GrowthPoint& point, Series series);

bool has_series(const std::vector<GrowthPoint>& growth, Series series);

/// The weights' distance if the runs train, else that of the outputs, else that of the loss.
Series steadiest_series(const std::function<bool(Series)>& is_there);

/// The steps in which that series was compared.
std::vector<Gap> gaps_of(std::span<const GrowthPoint> growth, Series series);

/// The session's steadiest series, by which its growth is told and its other runs are compared.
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

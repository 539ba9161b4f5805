#pragma once

// What the analysis found in one step of two runs. Sessions store it.

#include "core/trace/distance.h"

namespace twinrun {

TWINRUN_ENUM(OpMark,
             uncompared,  ///< The other run has no such step.
             equal, origin, inherited, harmless, only_a, only_b);

/// Numbers the places where a difference began, whether or not it came to matter.
enum class FindingId : std::uint32_t { none = 0 };

/// The verdict on the next op of both runs, or of one run if the mark is `only_a` or `only_b`.
struct MarkedOp {
    TWINRUN_RECORD(MarkedOp);
    TWINRUN_FIELD(OpMark, mark) = OpMark::uncompared;
    /// Whether a difference matters may show only steps later. The op is harmless after all if
    /// `ComparisonOverview::harmless` has this id.
    TWINRUN_FIELD(FindingId, suspect) = FindingId::none;
};

struct StepComparison {
    TWINRUN_RECORD(StepComparison);
    TWINRUN_FIELD(StepIndex, step_a) = 0;
    TWINRUN_FIELD(StepIndex, step_b) = 0;
    TWINRUN_FIELD(std::vector<MarkedOp>, ops);
    /// Empty for the ops after the last step. Sessions store these apart, with their own digests.
    std::optional<StepDistances> distances;
};

}  // namespace twinrun

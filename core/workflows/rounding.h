#pragma once

#include "core/store/observer.h"
#include "core/store/workspace.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Most bugs show at once, so the twins sketch every op of their first steps, and need not be run
/// again. In a program that does not train, step 1 is what it does with its result.
constexpr StepRange first_sketched_steps{0, 1};

inline std::optional<StepRange> sketched_steps_of(const RecordRequest& request) {
    return request.allows_rounding ? std::optional(first_sketched_steps) : std::nullopt;
}

/// Makes the control runs for the workspace's finished session, whose results are `twins`, and
/// judges it. If a bug shows in a later step, it records that step again to find the op.
RoundingReport judge_with_controls(const RecordRequest& request, const Workspace& workspace,
                                   const Results& twins, const Observer& observer);

/// Judges stored runs by estimated floors. `report` is that of their comparison.
RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Report& report,
                                 const Observer& observer);

}  // namespace twinrun

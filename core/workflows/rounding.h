#pragma once

#include "core/trials/baseline.h"

namespace twinrun {

/// Makes the control runs for the baseline's finished session, whose results are `compared`, and
/// judges it. If a bug shows in a later step, it records that step again to find the op.
RoundingReport judge_with_trials(const Baseline& baseline, const Results& compared);

/// Judges stored runs by estimated floors. `compared` has the comparison of their bits.
RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Results& compared,
                                 const Observer& observer);

}  // namespace twinrun

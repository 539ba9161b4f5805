#pragma once

#include "core/trials/baseline.h"

namespace twinrun {

/// Judges the baseline's finished session, whose results are `compared`, by up to four trials.
RoundingReport judge_with_trials(const Baseline& baseline, const Results& compared);

/// Judges stored runs by estimated floors. `compared` has the comparison of their bits.
RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Results& compared,
                                 const Observer& observer);

}  // namespace twinrun

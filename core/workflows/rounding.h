#pragma once

// Decides which trials judge two versions: widening, grafts and controls.
//
// Widening also cures a bug that lies in the types, such as rotary angles that are cast to 16 bits.
// So the 16-bit runs are judged too if their distances look too large, or if one op in one run
// multiplies its input's error steeply. Such a loss in a table, as of positions, is a bug if the
// other run uses 16 bits and avoids it.
//
// If a step looks wrong, it is recorded again with a sketch of every op, to find the op.

#include "core/trials/baseline.h"

namespace twinrun {

/// Judges the baseline's finished session, whose results are `compared`, by up to four trials.
RoundingReport judge_with_trials(const Baseline& baseline, const Results& compared);

/// Judges stored runs by estimated floors. `compared` has the comparison of their bits.
RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Results& compared,
                                 const Observer& observer);

}  // namespace twinrun

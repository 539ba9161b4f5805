#pragma once

// A cliff is a choice that turns a tiny difference into a large one in some element: the sign under
// a ReLU, the winner of a max-pool or a top-k, a comparison. In float32, two runs choose
// differently about once in a million. A control may never do so, yet it is still only rounding.

#include "core/analysis/rounding/run_step.h"

namespace twinrun {

/// Fills in `cliff_elements` for each of the run's pieces. `noise` is the relative distance that
/// rounding has put between the runs' outputs.
void mark_cliffs(RunStep& run, const Step& counterpart, double noise);

/// The relative distance that those cliffs can account for.
double cliff_allowance(double cliff_elements, double noise);

}  // namespace twinrun

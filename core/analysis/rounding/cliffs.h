#pragma once

// A cliff is a place where the smallest difference becomes a whole element's: the sign under a
// ReLU, the winner of a max-pool or a top-k, a comparison. In float32 the twins cross about one in
// a million, so they may well cross one that no control does, and that is still rounding.

#include "core/analysis/rounding/run_step.h"

namespace twinrun {

/// Fills in `cliff_elements` for each of the run's pieces. `noise` is the relative distance that
/// rounding has put between the runs' outputs.
void mark_cliffs(RunStep& run, const Step& twin, double noise);

/// The relative distance that those cliffs can account for.
double cliff_allowance(double cliff_elements, double noise);

}  // namespace twinrun

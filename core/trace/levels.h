#pragma once

// A step of one level can be made into the step that a coarser level would have recorded. The probe
// and the comparison both do that here, so that runs of different levels agree where they overlap.

#include "core/trace/step.h"

namespace twinrun {

/// Leaves a step alone that is already as coarse.
void coarsen(Step& step, Level level);

}  // namespace twinrun

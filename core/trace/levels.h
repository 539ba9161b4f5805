#pragma once

// A coarse recording is a fine one with fields removed. The probe and the comparison both remove
// them here, so that runs of any two levels can be compared.

#include "core/trace/step.h"

namespace twinrun {

/// Does nothing if the step is already at that level or a coarser one.
void coarsen(Step& step, Level level);

}  // namespace twinrun

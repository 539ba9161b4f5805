#pragma once

#include <span>

#include "core/analysis/align/layer_pairs.h"
#include "core/analysis/report.h"

namespace twinrun {

/// Fills in the report's details, origin and caveats. A tensor that only one of the files
/// has is a difference.
void compare_checkpoints(std::span<const LayerPair> tensors, const StepDistances& distances,
                         Report& report);

}  // namespace twinrun

#pragma once

#include <span>

#include "core/analysis/align/layer_pairs.h"
#include "core/analysis/report.h"

namespace twinrun {

/// Fills in the report's details, origin and caveats. A tensor that only one of the files
/// has is a difference. Objects that could not be read are caveats, unless their classes differ.
void compare_checkpoints(std::span<const LayerPair> tensors, const StepDistances& distances,
                         Report& report);

/// Equal plain values alone prove nothing if the weights may be in an object that was not read.
Verdict checkpoint_verdict(const Report& report, const CheckpointReport& files);

}  // namespace twinrun

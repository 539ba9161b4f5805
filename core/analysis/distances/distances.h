#pragma once

#include <span>

#include "core/analysis/align/layer_pairs.h"
#include "core/trace/distance.h"

namespace twinrun {

Distance distance_between(const LayerRecord& a, const LayerRecord& b);

/// The distance of each layer, and of the step's loss, outputs, gradients and weights.
StepDistances measure_step(StepIndex step, std::span<const LayerPair> layers);

}  // namespace twinrun

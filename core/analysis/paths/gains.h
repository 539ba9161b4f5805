#pragma once

// How much each module amplifies a difference: the relative distance of what leaves it, over the
// largest of what enters it. Weights count as entering, so a module gets no blame for having
// weights that differ already.

#include "core/analysis/step_detail.h"

namespace twinrun {

struct Gain {
    std::string module;
    StepIndex step = 0;
    Phase phase = Phase::forward;
    double entering = 0;
    double leaving = 0;
    bool has_parts = false;

    [[nodiscard]] double factor() const { return leaving / entering; }
};

/// For each module, the larger of its gains in the forward and in the backward; the largest first.
///
/// Distances are known only for layer tensors. So a module has no gain in a pass in which it takes
/// or hands on none of those. `weights` has one row, with the weights as the step found them.
std::vector<Gain> measure_gains(const StepDetail& detail, const DistanceGrid& weights);

/// The few steps in which a difference has gained the most: its first two, and those in which the
/// gradients' or the outputs' distance jumped highest.
std::vector<StepIndex> steps_of_most_gain(std::span<const GrowthPoint> growth);

struct Amplifiers {
    std::vector<Gain> blocks;  ///< Outermost modules that have a number and parts, as "layer3".
    std::vector<Gain> layers;  ///< Modules without parts.
};

/// The few largest gains above 1, one for each module.
Amplifiers rank_amplifiers(std::vector<Gain> gains);

}  // namespace twinrun

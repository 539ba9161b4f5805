#pragma once

// How a distance grew over the steps.

#include <span>

#include "core/trace/step.h"

namespace twinrun {

struct Gap {
    StepIndex step = 0;
    double distance = 0;
};

/// The first step at which the distance was 10^power or more.
struct Crossing {
    int power = 0;
    StepIndex step = 0;

    bool operator==(const Crossing&) const = default;
};

struct GrowthRate {
    double factor_per_step = 1;
    StepRange steps;
    double r_squared = 0;  ///< Of the line through the distances' logarithms.
};

struct GrowthStory {
    std::vector<Crossing> crossings;  ///< Of the powers above the first distance.
    std::optional<GrowthRate> rate;   ///< Only where an exponential fits.
};

/// Distances that are zero or not finite are passed over.
GrowthStory tell_growth(std::span<const Gap> gaps);

}  // namespace twinrun

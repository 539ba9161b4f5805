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
    TWINRUN_RECORD(Crossing);
    TWINRUN_FIELD(int, power) = 0;
    TWINRUN_FIELD(StepIndex, step) = 0;
};

struct GrowthRate {
    TWINRUN_RECORD(GrowthRate);
    TWINRUN_FIELD(double, factor_per_step) = 1;
    TWINRUN_FIELD(StepIndex, first_step) = 0;
    TWINRUN_FIELD(StepIndex, last_step) = 0;
    TWINRUN_FIELD(double, r_squared) = 0;  ///< Of the line through the distances' logarithms.
};

struct GrowthStory {
    TWINRUN_RECORD(GrowthStory);
    TWINRUN_FIELD(std::vector<Crossing>, crossings);  ///< Each power above the first distance.
    TWINRUN_FIELD(std::optional<GrowthRate>, rate);   ///< Only where an exponential fits.
};

/// Distances that are zero or not finite are passed over.
GrowthStory tell_growth(std::span<const Gap> gaps);

}  // namespace twinrun

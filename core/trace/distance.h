#pragma once

// How far apart two runs are. The analysis computes these, and sessions store them.

#include <vector>

#include "core/trace/step.h"

namespace twinrun {

enum class Measure : std::uint8_t {
    none,      ///< Not in both runs.
    equal,     ///< In every bit.
    exact,     ///< From both tensors in full.
    estimated  ///< From their sketches.
};
constexpr auto names_of(Measure /*tag*/) {
    return enum_names("none", "equal", "exact", "estimated");
}

/// Only `measure` says whether bits differ: 0.0 and -0.0 differ at distance 0. The distance is
/// infinite where shapes differ, or where only one run has a NaN or an infinity.
struct Distance {
    TWINRUN_RECORD(Distance);
    TWINRUN_FIELD(Measure, measure) = Measure::none;
    TWINRUN_FIELD(double, absolute) = 0;  ///< ‖A − B‖
    TWINRUN_FIELD(double, relative) = 0;  ///< ‖A − B‖ / max(‖A‖, ‖B‖)

    [[nodiscard]] bool differs() const {
        return measure == Measure::exact || measure == Measure::estimated;
    }

    bool operator==(const Distance&) const = default;
};

/// One step of the growth plot. Layer outputs, gradients and weights each count as one long vector.
struct GrowthPoint {
    TWINRUN_RECORD(GrowthPoint);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(Distance, loss);
    TWINRUN_FIELD(Distance, outputs);
    TWINRUN_FIELD(Distance, gradients);
    TWINRUN_FIELD(Distance, weights);

    bool operator==(const GrowthPoint&) const = default;
};

struct LayerDistance {
    LayerKey key;
    Distance distance;

    bool operator==(const LayerDistance&) const = default;
};

struct StepDistances {
    GrowthPoint growth;
    std::vector<LayerDistance> layers;
};

}  // namespace twinrun

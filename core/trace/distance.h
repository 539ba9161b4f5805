#pragma once

// How far apart two runs are. The analysis computes these, and sessions store them.

#include <limits>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

TWINRUN_ENUM(Measure,
             none,       ///< Not in both runs.
             equal,      ///< In every bit.
             exact,      ///< From both tensors in full.
             estimated,  ///< From their sketches.
             unmeasured  ///< Their hashes differ, and a brief step has no sketches.
);

/// Only `measure` says whether bits differ: 0.0 and -0.0 differ at distance 0. The distance is
/// infinite where shapes differ, or where only one run has a NaN or an infinity.
struct Distance {
    TWINRUN_RECORD(Distance);
    TWINRUN_FIELD(Measure, measure) = Measure::none;
    TWINRUN_FIELD(double, absolute) = 0;  ///< ‖A − B‖
    TWINRUN_FIELD(double, relative) = 0;  ///< ‖A − B‖ / max(‖A‖, ‖B‖)

    [[nodiscard]] bool differs() const {
        return measure != Measure::none && measure != Measure::equal;
    }

    /// For sorting and shading: -1 unless the bits differ, and 0 if it is not known by how much.
    [[nodiscard]] double severity() const {
        if (!differs()) {
            return -1;
        }
        return is_known() ? relative : 0;
    }

    /// Whether the two numbers mean anything.
    [[nodiscard]] bool is_known() const {
        return measure != Measure::none && measure != Measure::unmeasured;
    }
};

/// Its numbers are NaN, so that nothing takes them for a distance of 0.
constexpr Distance unmeasured_distance{Measure::unmeasured,
                                       std::numeric_limits<double>::quiet_NaN(),
                                       std::numeric_limits<double>::quiet_NaN()};

/// One step of the growth plot. Layer outputs, gradients and weights each count as one long vector.
struct GrowthPoint {
    TWINRUN_RECORD(GrowthPoint);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(Distance, loss);
    TWINRUN_FIELD(Distance, outputs);
    TWINRUN_FIELD(Distance, gradients);
    TWINRUN_FIELD(Distance, weights);
};

struct LayerDistance {
    TWINRUN_RECORD(LayerDistance);
    TWINRUN_FIELD(LayerKey, key, .storage = Storage::flat);
    TWINRUN_FIELD(Distance, distance, .storage = Storage::flat);
};

struct StepDistances {
    GrowthPoint growth;
    std::vector<LayerDistance> layers;

    bool operator==(const StepDistances&) const = default;
};

}  // namespace twinrun

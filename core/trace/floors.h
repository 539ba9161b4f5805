#pragma once

// A layer's *floor* is the distance that rounding alone causes. Sessions store it with the
// distance.

#include "core/trace/distance.h"

namespace twinrun {

/// A distance of more than this many times its floor is beyond rounding.
constexpr double floors_allowed = 8;

/// One layer in one step. Both numbers are relative to the layer's norm.
struct JudgedLayer {
    TWINRUN_RECORD(JudgedLayer);
    TWINRUN_FIELD(StepIndex, step) = 0;
    TWINRUN_FIELD(std::uint32_t, layer) = 0;  ///< Its place in `Floors::layers`.
    TWINRUN_FIELD(Measure, measure) = Measure::none;
    TWINRUN_FIELD(float, distance) = 0;
    TWINRUN_FIELD(float, floor) = 0;

    [[nodiscard]] float multiple() const { return distance > 0 ? distance / floor : 0; }
};

struct Floors {
    TWINRUN_RECORD(Floors);
    /// Computed after pairing tensors across dtypes, micro-batches and ranks.
    TWINRUN_FIELD(std::vector<GrowthPoint>, growth);
    TWINRUN_FIELD(std::vector<GrowthPoint>, floor);  ///< One for each point of `growth`.
    /// By their names in run A.
    TWINRUN_FIELD(std::vector<LayerKey>, layers, .storage = Storage::by_hand);
    /// In the order of the steps. A long run's later steps are left out.
    TWINRUN_FIELD(std::vector<JudgedLayer>, judged);
};

struct StoredRounding {
    TWINRUN_RECORD(StoredRounding);
    TWINRUN_FIELD(std::string, report_json, .column = "report");
    TWINRUN_FIELD(Floors, floors, .storage = Storage::flat);
};

}  // namespace twinrun

#pragma once

// What is small enough to keep in memory of a whole run, and of a whole comparison.

#include "core/trace/run.h"
#include "core/trace/scalar_series.h"
#include "core/trace/step_comparison.h"

namespace twinrun {

struct RunOverview {
    RunInfo info;
    RunEnd end;
    std::int64_t steps = 0;
    bool emulated = false;
    std::vector<ScalarSeries> losses;  ///< Or all of a log's. The first is trained on.
    std::vector<Hash> starting_weights;

    void add(const Step& step);

    /// Empty if the run has no such setting.
    [[nodiscard]] std::string setting(std::string_view name) const;
};

struct ComparisonOverview {
    std::string report_json;
    std::vector<GrowthPoint> growth;
    std::vector<SuspectId> harmless;  ///< Sorted.
};

}  // namespace twinrun

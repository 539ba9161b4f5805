#pragma once

#include <span>

#include "core/analysis/report.h"
#include "core/trace/overview.h"

namespace twinrun {

/// The same series in runs A and B. A pointer is null if that run does not have the series.
struct SeriesPair {
    ScalarSeries* a = nullptr;
    ScalarSeries* b = nullptr;
    std::optional<LeftOut> left_out;  ///< Why the pair is not compared, if it is not.
};

struct Pairing {
    std::vector<SeriesPair> pairs;  ///< All series of both runs. The compared ones come first.
    bool has_loss = false;          ///< Whether the first pair is the loss.
};

/// Matches the series of two runs by name, and moves each run's loss to the front of its series.
/// The pairs point into the runs.
Pairing pair_series(RunOverview& a, RunOverview& b, std::span<const std::string> chosen);

}  // namespace twinrun

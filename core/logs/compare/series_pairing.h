#pragma once

#include <span>

#include "core/analysis/report.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Two series that are twins, or one that has none.
struct SeriesPair {
    ScalarSeries* a = nullptr;
    ScalarSeries* b = nullptr;
    std::optional<LeftOut> left_out;  ///< Empty only if both runs have the series.
};

struct Pairing {
    std::vector<SeriesPair> pairs;  ///< Every series of both runs, and those left out last.
    bool has_loss = false;          ///< Whether the first pair is the loss.
};

/// Moves each run's loss to the front of its series, into which the pairs then point.
Pairing pair_series(RunOverview& a, RunOverview& b, std::span<const std::string> chosen);

}  // namespace twinrun

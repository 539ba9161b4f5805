#pragma once

#include "core/logs/compare/series_difference.h"
#include "core/trace/overview.h"

namespace twinrun {

/// If any series differs, adds an origin for the earliest difference to the report, and sets
/// `logs.last_equal_step`. The first series in `all` is the loss.
void explain_first_difference(const std::vector<ComparedSeries>& all, const RunOverview& a,
                              Report& report, LogReport& logs);

}  // namespace twinrun

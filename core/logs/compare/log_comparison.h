#pragma once

#include <span>

#include "core/analysis/report.h"
#include "core/trace/overview.h"

namespace twinrun {

struct LogComparison {
    Report report;
    std::vector<GrowthPoint> growth;  ///< For each step at which both runs have the loss.
};

/// Compares two logs, or a log and a recording, and moves each run's loss to the front of its
/// series. A log without step numbers takes those of the other run if their first losses agree.
///
/// If there are `chosen_series`, exactly those are compared and the first is the loss.
/// "A_NAME=B_NAME" pairs two names. Throws an Error for a name that a run does not have.
LogComparison compare_logs(RunOverview& a, RunOverview& b,
                           std::span<const std::string> chosen_series);

}  // namespace twinrun

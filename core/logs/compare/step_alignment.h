#pragma once

#include "core/logs/compare/series_difference.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Two programs, or two loggers of one program, may number the same steps differently. Renumbers
/// one run to fit, or else returns the offset between the steps of A and B.
StepIndex align_steps(RunOverview& a, RunOverview& b, MatchedSeries losses,
                      std::vector<Caveat>& notes);

}  // namespace twinrun

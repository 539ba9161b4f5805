#pragma once

#include "core/trials/baseline.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {

/// If the runs part in a step without its ops, this runs them again with the ops around it, and
/// brings the baseline's finished session and `compared` up to date.
void zoom_in(const Baseline& baseline, Results& compared, TrialResults& found);

}  // namespace twinrun

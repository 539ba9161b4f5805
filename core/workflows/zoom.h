#pragma once

#include "core/trials/baseline.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {

/// If the twins part in a step without its ops, this runs them again with the ops around it, and
/// brings the baseline's finished session and `twins` up to date.
void zoom_in(const Baseline& baseline, Results& twins, TrialResults& found);

}  // namespace twinrun

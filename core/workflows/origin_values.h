#pragma once

#include "core/trials/baseline.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {

/// A run cannot know where it will differ from the other. So this runs both again up to the first
/// origin, and keeps that op's inputs and outputs and the layers after it. If the budget is too
/// small for those, the stored tensors of the earlier, equal steps are dropped.
void keep_origin_values(const Baseline& baseline, Results& compared, TrialResults& found);

}  // namespace twinrun

#pragma once

#include "core/trials/baseline.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {

/// No run can know where it will differ from its twin, so this runs both again up to the first
/// origin, and keeps its inputs and outputs and the layers after it. If those need the room, the
/// tensors of the equal steps before it leave the baseline's finished session.
void keep_origin_values(const Baseline& baseline, Results& twins, TrialResults& found);

}  // namespace twinrun

#pragma once

#include "core/analysis/fix/fix_search.h"
#include "core/process/run_request.h"
#include "core/store/observer.h"
#include "core/store/workspace.h"

namespace twinrun {

/// Times up to so many steps of each set-up, twice. They take turns, so that a change in the
/// machine's load affects both. Empty if the program has too few steps.
std::optional<StepCost> time_steps(const RunRequest& stock, const RunRequest& fixed,
                                   std::int64_t steps, const Workspace& workspace,
                                   const Observer& observer);

}  // namespace twinrun

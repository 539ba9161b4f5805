#pragma once

#include "core/analysis/fix/fix_search.h"
#include "core/trials/baseline.h"
#include "core/trials/variation.h"

namespace twinrun {

/// Times up to so many steps of run A with the fix and without it, twice each. They take turns, so
/// that a change in the machine's load affects both. Empty if the program has too few steps.
std::optional<StepCost> time_steps(const Baseline& baseline, const Variation& fix,
                                   std::int64_t steps);

}  // namespace twinrun

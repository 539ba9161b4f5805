#pragma once

#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// Merges the ranks' records of one step, so that what goes into an exchange comes before all that
/// uses its results. The ranks take turns, each up to its next exchange. Parts may hold several
/// ranks.
Step weave(std::vector<Step> parts);

}  // namespace twinrun

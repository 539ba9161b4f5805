#pragma once

#include "core/report/results.h"

namespace twinrun {

/// Everything about how the runs were set up, side by side: first what differs and can pick a
/// kernel, then what else differs, then the rest. For one run, B's side repeats A's.
std::vector<SettingDifference> setups_side_by_side(const Results& results);

}  // namespace twinrun

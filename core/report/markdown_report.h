#pragma once

#include "core/results/results.h"

namespace twinrun {

/// The report, to paste into an issue. Text from the session stays text in it, and mentions nobody.
std::string to_markdown(const Results& results);

}  // namespace twinrun

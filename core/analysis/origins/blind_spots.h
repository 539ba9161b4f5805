#pragma once

#include <set>
#include <string>

#include "core/trace/step.h"

namespace twinrun {

/// Adds a sentence for each thing in the step that no comparison can see into.
void note_what_was_not_observed(const Step& step, std::set<std::string>& notes);

}  // namespace twinrun

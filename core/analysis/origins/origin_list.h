#pragma once

#include "core/analysis/origin.h"

namespace twinrun {

/// Takes the origins in the order of time, and leaves them as a reader is best served by them.
void tidy_origins(std::vector<Origin>& origins);

}  // namespace twinrun

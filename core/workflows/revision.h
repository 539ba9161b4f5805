#pragma once

#include "core/trials/baseline.h"

namespace twinrun {

/// Makes the baseline's finished session anew, from its own steps as `revise` changes them.
Results revise_session(const Baseline& baseline,
                       const std::function<void(std::size_t run, Step& step)>& revise);

}  // namespace twinrun

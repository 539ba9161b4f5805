#pragma once

#include "core/report/findings.h"

namespace twinrun {

/// All that a written report has between its verdict and its advice: the origins, the findings and
/// what was not observed. None is empty.
std::vector<Section> sections_of(const Results& results);

}  // namespace twinrun

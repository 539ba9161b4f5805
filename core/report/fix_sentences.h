#pragma once

// What a search for a fix came to. These stand in for the verdict's sentences.

#include "core/report/results.h"

namespace twinrun {

std::string fix_headline(const Results& results, const Fix& fix);
std::string fix_detail(const Results& results, const Fix& fix);
std::string fix_next_step(const Results& results, const Fix& fix);

}  // namespace twinrun

#pragma once

#include "core/report/answer.h"

namespace twinrun {

/// The answer for a terminal, free of control characters. Long sections are cut, and some are
/// summed up in a line, unless it `lists_everything`.
std::string to_text(const Answer& answer, bool lists_everything = false);

}  // namespace twinrun

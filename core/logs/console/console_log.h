#pragma once

#include "core/logs/log_table.h"

namespace twinrun {

/// Reads whatever a program printed: a row for each line that has numbers.
LogTable read_console(std::string_view text, const std::string& file);

}  // namespace twinrun

#pragma once

#include "core/logs/log_table.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Detects the format from the content, and reads it. `file` is the name for error messages.
LogTable read_any_format(std::string bytes, const std::string& file);

/// Returns the one or two runs in a table. Throws if one of them has no series.
std::vector<RunOverview> runs_in(LogTable table, const std::string& shown_name);

}  // namespace twinrun

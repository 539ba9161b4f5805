#pragma once

#include "core/logs/log_table.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Tells the format by the content, and reads it. `file` is what errors call it.
LogTable read_any_format(std::string bytes, const std::string& file);

/// The one or two runs in a table, with their settings. Throws if one has no series.
std::vector<RunOverview> runs_in(LogTable table, const std::string& shown_name);

}  // namespace twinrun

#pragma once

#include "core/logs/log_table.h"

namespace twinrun {

/// Returns a table for each run in the log, and throws if there are more than two. If there are
/// two, each table has its own label in `run_labels`.
std::vector<LogTable> split_runs(LogTable table);

}  // namespace twinrun

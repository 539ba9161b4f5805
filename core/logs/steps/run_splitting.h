#pragma once

#include "core/logs/log_table.h"

namespace twinrun {

/// One table for each run in the log, with its label as the only one in `run_labels` if there are
/// two. Throws if there are more.
std::vector<LogTable> split_runs(LogTable table);

}  // namespace twinrun

#pragma once

// Turns a table into runs: first it is split, and then each part is assembled.

#include "core/logs/log_table.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Returns a table for each run in the log, and throws if there are more than two. If there are
/// two, each table has its own label in `run_labels`.
std::vector<LogTable> split_runs(LogTable table);

/// Gives each value of one run its step, and each series its precision. The run has no settings
/// yet, and no series if the table has nothing but counters and prose.
RunOverview assemble_run(LogTable table);

}  // namespace twinrun

#pragma once

#include "core/logs/log_table.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Gives each value of one run its step, and each series its precision. The run has no settings
/// yet, and no series if the table has nothing but counters and prose.
RunOverview assemble_run(LogTable table);

}  // namespace twinrun

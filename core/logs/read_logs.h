#pragma once

// Logs that were written without twinrun, read as runs. Nothing in them is ever
// executed. All of this may be called on several threads at once.

#include <filesystem>
#include <vector>

#include "core/trace/overview.h"

namespace twinrun {

/// Whether it holds event files, a metrics.csv or a trainer_state.json, at any depth.
bool is_log_folder(const std::filesystem::path& path);

/// One run, or two if the file or folder holds both. `end.message` says what was skipped or
/// assumed. Throws an Error for what is ambiguous or has no numbers.
std::vector<RunOverview> read_logs(const std::filesystem::path& path);

}  // namespace twinrun

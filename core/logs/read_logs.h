#pragma once

// Reads logs that were written without twinrun. These functions are thread-safe.

#include <filesystem>
#include <vector>

#include "core/trace/overview.h"

namespace twinrun {

/// Whether the folder holds event files, a metrics.csv or a trainer_state.json, at any depth.
bool is_log_folder(const std::filesystem::path& path);

/// Returns one run, or two if the file or folder holds both. `end.message` says what was skipped or
/// assumed. Throws if the log is ambiguous or has no numbers.
std::vector<RunOverview> read_logs(const std::filesystem::path& path);

}  // namespace twinrun

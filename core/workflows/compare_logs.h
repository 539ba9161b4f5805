#pragma once

#include "core/store/observer.h"
#include "core/store/run_files.h"

namespace twinrun {

/// Either of the two runs may be a recording, of which only the losses are used.
Results compare_as_logs(std::vector<FiledRun> runs, std::span<const std::string> series);

/// Saves nothing if `output` is empty.
Outcome save_log_results(Results results, const std::filesystem::path& output);

}  // namespace twinrun

#pragma once

#include "core/pipeline/observer.h"
#include "core/pipeline/run_files.h"

namespace twinrun {

/// Either of the two runs may be a recording, of which only the losses are used.
Results compare_as_logs(std::vector<FiledRun> runs, std::span<const std::string> series);

}  // namespace twinrun

#pragma once

#include <array>

#include "core/pipeline/observer.h"
#include "core/pipeline/run_files.h"

namespace twinrun {

/// Two folders may hold logs as well. The results are then those of the logs, which can name a
/// step, unless only the checkpoints show a difference. Saves nothing if `output` is empty.
Outcome compare_checkpoint_files(const std::array<std::filesystem::path, 2>& paths,
                                 const std::filesystem::path& output, const Observer& observer);

/// For the two checkpoints that a session holds.
Outcome compare_stored_checkpoints(const std::vector<FiledRun>& runs,
                                   const std::filesystem::path& output);

}  // namespace twinrun

#pragma once

#include <array>

#include "core/store/observer.h"

namespace twinrun {

/// Two folders may hold logs as well. The results are then those of the logs, which can name a
/// step, unless only the checkpoints show a difference. Saves nothing if `output` is empty.
Outcome compare_checkpoint_files(const std::array<std::filesystem::path, 2>& paths,
                                 const std::filesystem::path& output, const Observer& observer);

}  // namespace twinrun

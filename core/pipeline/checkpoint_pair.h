#pragma once

#include <array>

#include "core/pipeline/observer.h"

namespace twinrun {

/// Reads two checkpoints side by side, in memory that does not grow with their tensors, and gives
/// one step for each. Some tensors come in full, first of all those that differ.
///
/// What two runs of one program cannot have in common is marked as unread, so that it is listed and
/// does not count as a difference: paths, times, and files of other names.
std::array<Step, 2> read_checkpoint_pair(const std::array<std::filesystem::path, 2>& paths,
                                         const Observer& observer);

}  // namespace twinrun

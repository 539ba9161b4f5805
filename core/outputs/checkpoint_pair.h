#pragma once

#include <array>

#include "core/outputs/file_comparison.h"
#include "core/pipeline/observer.h"

namespace twinrun {

/// Reads two checkpoints side by side, in memory that does not grow with their tensors, and gives
/// one step for each. Some tensors come in full, first of all those that differ.
///
/// An entry that differs only by circumstance is marked as unread, so that it is listed and does
/// not count as a difference.
std::array<Step, 2> read_checkpoint_pair(const PathPair& paths, Circumstances circumstances,
                                         const Observer& observer);

}  // namespace twinrun

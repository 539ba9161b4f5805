#pragma once

// Tells whether the process that made a workspace still runs. A lock alone cannot: on a cluster it
// may hold on one node only, or not exist. So the lock file also says who its owner is.

#include <filesystem>

#include "core/base/file.h"

namespace twinrun {

enum class OwnerState : std::uint8_t {
    running,
    gone,
    /// It is out of sight, as on another node, and nothing has been written for some minutes.
    unknown
};

/// Locks the file where that is possible, and writes who this process is. Sets errno if it fails.
bool take_ownership(const File& lock);

/// For a workspace that outlives its use by this process.
void give_up_ownership(const File& lock);

/// If it is gone, `lock` now holds the lock, where there are locks.
OwnerState state_of_owner(const File& lock, const std::filesystem::path& folder);

}  // namespace twinrun

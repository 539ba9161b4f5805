#pragma once

#include "core/pipeline/observer.h"

namespace twinrun {

/// The workspace in which that session is being recorded, or empty. A file of that name comes
/// first, so a recording that will replace one has to be named by its workspace.
std::filesystem::path running_workspace_of(const std::filesystem::path& session);

/// Follows that workspace's run, which may be on another node, for as long as it goes on.
std::unique_ptr<RunSource> follow_recording(const std::filesystem::path& workspace,
                                            const Observer& observer);

}  // namespace twinrun

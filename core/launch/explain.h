#pragma once

#include "core/launch/observer.h"
#include "core/launch/run_request.h"
#include "core/launch/workspace.h"

namespace twinrun {

/// Runs the program again up to the session's first difference and replays that op. The workspace's
/// whole session becomes `session` with what came of it. `runs` are the two that the session holds.
/// A run that fails or is stopped makes an explanation that says so.
Explanation explain(const std::filesystem::path& session, const Workspace& workspace,
                    const std::vector<RunRequest>& runs, const Observer& observer);

/// The same, into `output`.
std::filesystem::path explain_session(const std::filesystem::path& session,
                                      const std::filesystem::path& output,
                                      const std::vector<RunRequest>& runs,
                                      const Observer& observer);

}  // namespace twinrun

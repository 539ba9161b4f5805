#pragma once

#include "core/launch/observer.h"
#include "core/launch/run_request.h"
#include "core/launch/workspace.h"

namespace twinrun {

/// Runs the program again up to the first difference of the workspace's draft, replays that op, and
/// adds what came of it to the draft. `runs` are the two that the draft holds. A run that fails or
/// is stopped makes an explanation that says so.
Explanation explain_draft(const Workspace& workspace, const std::vector<RunRequest>& runs,
                          const Observer& observer);

/// The same for a finished session, of which `output` becomes a copy with the explanation.
std::filesystem::path explain_session(const std::filesystem::path& session,
                                      const std::filesystem::path& output,
                                      const std::vector<RunRequest>& runs,
                                      const Observer& observer);

}  // namespace twinrun

#pragma once

#include "core/workflows/follow_ups.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Runs the program again up to the first difference of the workspace's finished session, and
/// replays that op. `request` has the session's two runs; if it stores no tensors, the op's inputs
/// are not kept either. A run that fails or is stopped makes an explanation that says so.
FollowUps explain(const Workspace& workspace, const RecordRequest& request,
                  const Observer& observer);

/// Writes a copy of the session with such an explanation to `output`.
std::filesystem::path explain_session(const std::filesystem::path& session,
                                      const std::filesystem::path& output,
                                      const RecordRequest& request, const Observer& observer);

}  // namespace twinrun

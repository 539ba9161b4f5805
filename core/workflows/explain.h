#pragma once

#include "core/store/observer.h"
#include "core/store/workspace.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Runs the program again up to the session's first difference and replays that op. The workspace's
/// whole session becomes `session` with what came of it. `request` has its two runs; if that stores
/// no tensors, the inputs are not stored either. A run that fails or is stopped makes an
/// explanation that says so.
Explanation explain(const std::filesystem::path& session, const Workspace& workspace,
                    const RecordRequest& request, const Observer& observer);

/// The same, into `output`.
std::filesystem::path explain_session(const std::filesystem::path& session,
                                      const std::filesystem::path& output,
                                      const RecordRequest& request, const Observer& observer);

}  // namespace twinrun

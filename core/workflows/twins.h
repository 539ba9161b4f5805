#pragma once

#include "core/store/observer.h"
#include "core/store/workspace.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Starts the runs, follows them to their end and writes their session as the workspace's draft.
Results record_draft(const RecordRequest& request, const Workspace& workspace,
                     const Observer& observer);

/// Whether a run was stopped, failed or never began.
bool is_cut_short(const Results& results, const RecordRequest& request);

}  // namespace twinrun

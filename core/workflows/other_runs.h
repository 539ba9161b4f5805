#pragma once

// Runs beside the twins, which show whether the twins' distance is typical and whether it is large.

#include "core/store/observer.h"
#include "core/store/workspace.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Throws if the request names a reference that cannot serve as one.
void check_reference(const RecordRequest& request);

/// Runs the request's further copies and its reference against run A of the workspace's whole
/// session, and adds their curves to `results`, which are that session's, and to the session. If
/// the twins are identical and a copy is not, that copy becomes run B of both.
///
/// Returns why some are missing, if they are.
std::string run_others(const RecordRequest& request, const Workspace& workspace, Results& results,
                       const Observer& observer);

}  // namespace twinrun

#pragma once

#include "core/workflows/follow_ups.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// If the twins part in a step without its ops, this runs them again with the ops around it, and
/// brings the workspace's finished session and `twins` up to date.
void zoom_in(const RecordRequest& request, const Workspace& workspace, Results& twins,
             FollowUps& found, const Observer& observer);

}  // namespace twinrun

#pragma once

#include "core/workflows/follow_ups.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// No run can know where it will differ from its twin, so this runs both again up to the first
/// origin, and keeps its inputs and outputs and the layers after it. If those need the room, the
/// tensors of the equal steps before it leave the workspace's finished session.
void keep_origin_values(const RecordRequest& request, const Workspace& workspace, Results& twins,
                        FollowUps& found, const Observer& observer);

}  // namespace twinrun

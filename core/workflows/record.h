#pragma once

#include "core/store/observer.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Starts the runs, follows them to their end, makes the follow-up runs and saves the session. Runs
/// that are stopped or fail keep their whole steps, in a session that replaces no earlier file.
Outcome record(const RecordRequest& request, const Observer& observer);

}  // namespace twinrun

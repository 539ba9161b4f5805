#pragma once

#include "core/pipeline/observer.h"
#include "core/trials/record_request.h"

namespace twinrun {

/// Starts the runs, follows them to their end, makes the trials, and saves the session with the
/// runs' files beside it. Runs that are stopped or fail keep their whole steps, in a session that
/// replaces no earlier file.
Outcome record(const RecordRequest& request, const Observer& observer);

}  // namespace twinrun

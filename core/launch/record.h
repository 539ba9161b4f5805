#pragma once

#include "core/launch/observer.h"
#include "core/launch/run_request.h"

namespace twinrun {

struct RecordRequest {
    std::vector<RunRequest> runs;                ///< One to record, two to compare.
    std::optional<std::uint64_t> schedule_seed;  ///< Run A's; run B takes the next number.
    TensorSettings tensors;
    std::filesystem::path output;
    bool takes_turns = false;  ///< Run B starts once run A has ended well.
    std::int64_t steps = 0;    ///< The probe ends each run after so many, unless it is 0.
};

/// Starts the runs, follows them to their end and saves the session. Runs that are stopped or fail
/// keep their whole steps, in a session that replaces no earlier file.
Outcome record(const RecordRequest& request, const Observer& observer);

}  // namespace twinrun

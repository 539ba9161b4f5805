#pragma once

// Runs beside the twins, which show whether the twins' distance is typical and whether it is large.

#include "core/store/observer.h"
#include "core/store/workspace.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// Throws if the request names a reference that cannot serve as one.
void check_reference(const RecordRequest& request);

struct MoreRuns {
    std::vector<OtherGrowth> curves;
    /// Set if the twins were identical and a copy was not. That copy is then run B of the
    /// workspace's finished session, and these are its results.
    std::optional<Results> diverged_pair;
    std::string trouble;  ///< Why some runs are missing, if they are.
};

/// Runs the request's further copies and its reference against run A of the workspace's finished
/// session, whose results are `twins`.
MoreRuns run_others(const RecordRequest& request, const Workspace& workspace, const Results& twins,
                    const Observer& observer);

}  // namespace twinrun

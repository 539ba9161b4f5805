#pragma once

#include "core/store/observer.h"
#include "core/store/workspace.h"

namespace twinrun {

/// What was found by running a session's program again.
struct FollowUps {
    std::optional<Explanation> explanation;
    std::vector<Tensor> replayed_inputs;
    std::vector<OtherGrowth> others;
    std::optional<Fix> fix;
    std::optional<RoundingReport> rounding;
    CloserLook closer_look;
    std::vector<KeptTensor> kept_tensors;
};

/// Adds the follow-ups to the workspace's finished session, whose results are `pair`. Returns the
/// results of both together.
Results save_follow_ups(const Workspace& workspace, Results pair, FollowUps found);

/// Saves a copy of a stored session as `output`, with what `find` adds to it. Returns its path.
std::filesystem::path extend_session(const std::filesystem::path& session,
                                     const std::filesystem::path& output, const Observer& observer,
                                     const std::function<FollowUps(const Workspace&)>& find);

/// Runs `work`. If it fails while the workspace holds steps, the workspace is kept, and the error
/// says how to recover them.
Outcome keeping_steps_on_failure(Workspace& workspace, const std::function<Outcome()>& work);

}  // namespace twinrun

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

/// Writes them into that session, in place. If this fails, the file may be damaged.
void write_follow_ups(const std::filesystem::path& session, const FollowUps& found);

/// The results of a pair, together with what was found about it.
Results with_follow_ups(Results pair, FollowUps found);

/// Adds the follow-ups to the workspace's finished session, whose results are `pair`. Returns the
/// results of both together.
Results save_follow_ups(const Workspace& workspace, Results pair, FollowUps found);

/// Saves a copy of a stored session as `output`, with what `find` adds to it. Returns its path.
std::filesystem::path extend_session(const std::filesystem::path& session,
                                     const std::filesystem::path& output, const Observer& observer,
                                     const std::function<FollowUps(const Workspace&)>& find);

/// Runs `work`. If it fails while the workspace holds steps, the workspace is kept, and the error
/// says how to recover them. Without steps, what the runs wrote is kept.
Outcome keeping_steps_on_failure(Workspace& workspace, const std::function<Outcome()>& work);

}  // namespace twinrun

#pragma once

// Trials return values, which are then written into the session in place. The journals stay until
// the session is published, so a failure in that write loses no step.

#include "core/pipeline/observer.h"
#include "core/store/workspace.h"

namespace twinrun {

/// Writes what trials have added to these results into the workspace's finished session.
void save_trials(const Workspace& workspace, const Results& results);

/// Saves a copy of a stored session as `output`, with what `find` adds to it. Returns its path.
std::filesystem::path extend_session(const std::filesystem::path& session,
                                     const std::filesystem::path& output, const Observer& observer,
                                     const std::function<TrialResults(const Workspace&)>& find);

/// Runs `work`. If it fails while the workspace holds steps, the workspace is kept, and the error
/// says how to recover them. Without steps, what the runs wrote is kept.
Outcome keeping_steps_on_failure(Workspace& workspace, const std::function<Outcome()>& work);

}  // namespace twinrun

#pragma once

#include "core/session/session_reader.h"
#include "core/store/observer.h"
#include "core/store/workspace.h"
#include "core/workflows/record_request.h"

namespace twinrun {

/// The same two runs once more, with the same schedules, at level `state` and ended after that
/// step.
RecordRequest request_again(RecordRequest request, const Results& twins, StepIndex last_step);

/// Whether starting the commands again begins the same runs. It does not if one resumes.
bool can_begin_again(const Results& twins);

/// Two runs that serve a session without being its own. Their files go when they do.
struct SecondPair {
    /// Throws unless both runs complete.
    SecondPair(const RecordRequest& request, const Workspace& of_session, const Observer& observer);

    Workspace workspace;
    Results results;
    SessionReader session;
};

/// A sentence for the report, from what making a second pair has thrown.
std::string why_not_made(const Error& error);

/// Makes the workspace's finished session anew, from its own steps as `revise` changes them.
Results revise_session(const Workspace& workspace, const Observer& observer,
                       const std::function<void(std::size_t run, Step& step)>& revise);

}  // namespace twinrun

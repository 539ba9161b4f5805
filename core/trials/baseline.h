#pragma once

#include "core/pipeline/observer.h"
#include "core/private_files/private_files.h"
#include "core/store/workspace.h"
#include "core/trials/git_revision.h"
#include "core/trials/record_request.h"

namespace twinrun {

/// The runs that trials repeat, with all that is needed to start them as they were started. The
/// workspace's finished session is their recording.
struct Baseline {
    /// For runs that are yet to be made.
    Baseline(RecordRequest asked, const Workspace& folder, const Observer& told)
        : request(std::move(asked)), workspace(folder), observer(told) {
        const std::uint64_t first = request.schedule_seed.value_or(fresh_schedule_seed());
        schedule_seeds = {first, first + 1};
        if (!request.against.empty()) {
            revision = std::make_shared<GitRevision>(request.against, request.runs.front(),
                                                     workspace.folder());
        }
    }

    /// Takes the orders in which those runs' `shuffled` kernels added.
    void follow(const Results& runs) {
        schedule_seeds = {runs.runs.front().info.schedule_seed,
                          runs.runs.back().info.schedule_seed};
    }

    RecordRequest request;
    const Workspace& workspace;
    const Observer& observer;
    std::array<std::uint64_t, 2> schedule_seeds{};
    /// What run A wrote, if run B started from that.
    std::shared_ptr<const PrivateFiles> files_before_b;
    std::shared_ptr<const GitRevision> revision;  ///< What run A sees, for `--against`.
};

/// Whether starting the commands again begins the same runs. It does not if one resumes.
inline bool can_begin_again(const Results& compared) {
    return compared.report && compared.report->step_offset == 0 &&
           compared.report->find(Limit::inherited_file) == nullptr;
}

}  // namespace twinrun

#pragma once

#include "core/private_files/private_files.h"
#include "core/process/run_request.h"

namespace twinrun {

/// A layer that turns a checkout's tracked files into those of a revision, for a run that has it
/// beneath its own. Untracked files show through. git is only asked to read the checkout.
class GitRevision : Immovable {
public:
    /// Throws if the run does not start in a git checkout, or if that has no such revision.
    GitRevision(const std::string& name, const RunRequest& run,
                const std::filesystem::path& workspace);

    [[nodiscard]] const std::string& commit() const { return commit_; }
    [[nodiscard]] const PrivateFiles& files() const { return *files_; }

private:
    std::string commit_;
    std::unique_ptr<PrivateFiles> files_;
};

}  // namespace twinrun

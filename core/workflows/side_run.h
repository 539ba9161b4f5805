#pragma once

#include "core/process/live_run.h"
#include "core/store/observer.h"
#include "core/store/workspace.h"

namespace twinrun {

/// A run that serves a session without being one of its two. Its files go when it does, and its
/// output shows only in errors.
class SideRun {
public:
    /// `settings` needs no journal.
    SideRun(const RunRequest& request, const ProbeSettings& settings, const Workspace& workspace,
            const Observer& observer);

    [[nodiscard]] const std::filesystem::path& journal() const { return settings_.journal; }
    RunSource& steps() { return run_; }

    /// Reads the remaining steps and returns their seconds. Throws unless the run has completed.
    std::vector<double> finish();

private:
    Workspace folder_;
    ProbeSettings settings_;
    LiveRun run_;
};

}  // namespace twinrun

#pragma once

#include "core/pipeline/observer.h"

namespace twinrun {

struct CompareRequest {
    /// One that holds both runs, or two that hold one each: sessions, journals, logs, checkpoints,
    /// or folders of a run's logs or of its nodes' recordings. A session that is still being
    /// recorded is followed until it ends, or parts from the other run.
    std::vector<std::filesystem::path> files;
    std::filesystem::path output;     ///< Empty to save nothing.
    std::vector<std::string> series;  ///< Of logs. Empty to choose them by their names.
    bool allows_rounding = false;
};

/// Whether it is there, and neither a session nor what is left of one.
bool needs_comparing(const std::filesystem::path& path);

Outcome compare_files(const CompareRequest& request, const Observer& observer);

}  // namespace twinrun

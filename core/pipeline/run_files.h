#pragma once

#include <filesystem>
#include <memory>

#include "core/trace/overview.h"

namespace twinrun {

/// A run that is over, in whatever kind of file.
struct FiledRun {
    RunOverview overview;              ///< Of a journal or a checkpoint, only its `info`.
    std::unique_ptr<RunSource> steps;  ///< Null for a log or a checkpoint.
};

/// One or two: from a session, a journal, a checkpoint, a log, a folder of one run's logs, or a
/// folder of the recordings of one run's nodes. A checkpoint is only recognised, since it is read
/// together with the other run.
std::vector<FiledRun> runs_in(const std::filesystem::path& path);

/// Whether it is a checkpoint, or a folder that has one and no recording.
bool holds_checkpoint(const std::filesystem::path& path);

std::vector<FiledRun> only(std::unique_ptr<RunSource> steps);

}  // namespace twinrun

#pragma once

// The command and folder of a user's run, which only the launcher knows. They are saved beside the
// journal, so that the run can be recovered if the launcher dies.

#include "core/process/run_request.h"
#include "core/trace/run.h"

namespace twinrun {

/// The name that a run's journals are derived from.
std::filesystem::path journal_in(const std::filesystem::path& folder, std::size_t run);

void write_launch_note(const std::filesystem::path& journal, const RunRequest& request);

/// Adds the command, and the folder that it was started in unless the probe recorded the same one.
/// Returns `info` unchanged if that journal has no note.
RunInfo with_launch_note(RunInfo info, const std::filesystem::path& journal);

}  // namespace twinrun

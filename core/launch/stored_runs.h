#pragma once

#include "core/launch/observer.h"

namespace twinrun {

/// What a session stores of its own analysis. Nothing is compared again.
Results open_session(const std::filesystem::path& path);

/// Compares the two runs in `files`: one file with both, or two files with one each. A file is a
/// session, a journal, or a folder of these from the nodes of one run. The result is saved unless
/// `output` is empty.
Outcome compare_files(const std::vector<std::filesystem::path>& files,
                      const std::filesystem::path& output, const Observer& observer);

}  // namespace twinrun

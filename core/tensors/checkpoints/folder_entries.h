#pragma once

#include <filesystem>
#include <set>

namespace twinrun {

/// All that a folder holds at any depth, but for TensorBoard's files, whose names differ in every
/// run. A subfolder is an entry only if it is not entered: if it is hidden, closed, or a link to a
/// folder that has no checkpoint, such as a data set.
std::set<std::filesystem::path> entries_of(const std::filesystem::path& folder);

bool is_hidden(const std::filesystem::path& path);

}  // namespace twinrun

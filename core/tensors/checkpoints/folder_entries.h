#pragma once

#include <filesystem>
#include <set>

namespace twinrun {

/// Lists a folder at any depth, except TensorBoard's files, whose names differ in every run. A
/// subfolder is itself listed only if it is skipped: if it is hidden, unreadable, or a link to a
/// folder without checkpoints, such as a data set.
std::set<std::filesystem::path> entries_of(const std::filesystem::path& folder);

bool is_hidden(const std::filesystem::path& path);

}  // namespace twinrun

#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace twinrun {

/// Calls `visit` for each entry at any depth, and enters a subfolder only if `visit` returns true.
/// Throws if the folder cannot be listed or has too many entries, with `advice` after the latter.
void walk_folder(const std::filesystem::path& folder, std::filesystem::directory_options options,
                 const std::string& advice,
                 const std::function<bool(const std::filesystem::directory_entry&)>& visit);

}  // namespace twinrun

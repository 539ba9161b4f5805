#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinrun {

/// Whether what a run downloads or compiles stays in the usual caches for later runs.
enum class Caches : bool { kept_private, shared };

/// For a run of `command` in `folder`: the folders where its writes are real, and the exceptions
/// inside them that stay private, in the form of `ViewSettings::places`.
std::vector<std::string> places_for(const std::vector<std::string>& command,
                                    const std::filesystem::path& folder, Caches caches);

}  // namespace twinrun

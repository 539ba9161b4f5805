#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinrun {

/// Whether what a run downloads or compiles stays in the usual caches for later runs.
enum class Caches : bool { kept_private, shared };

/// The folders in which a run's writes are real, and those within them that stay private all the
/// same, as `ViewSettings::places` has them. The run starts that command in that folder.
std::vector<std::string> places_for(const std::vector<std::string>& command,
                                    const std::filesystem::path& folder, Caches caches);

}  // namespace twinrun

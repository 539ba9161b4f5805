#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace twinrun {

struct SourceLines {
    std::filesystem::path file;
    std::int64_t first = 1;   ///< The number of the first line.
    std::int64_t marked = 1;  ///< The number of the line that was asked for.
    std::vector<std::string> lines;
};

/// The lines around "FILE:LINE". A relative name is tried in each folder in turn. Since a session
/// can name any path, only plain files of a few megabytes with a source file's extension are read.
std::optional<SourceLines> read_source_lines(const std::string& source,
                                             const std::vector<std::filesystem::path>& folders);

}  // namespace twinrun

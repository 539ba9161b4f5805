#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/stored_source.h"

namespace twinrun {

struct SourceLines : Excerpt {
    std::filesystem::path file;  ///< Empty if the lines are the session's own.
};

/// The lines around "FILE:LINE". A relative name is tried in each folder in turn. Since a session
/// can name any path, only plain files of a few megabytes with a source file's extension are read.
///
/// If the session has stored some of those lines, the file is used only if it still has them.
std::optional<SourceLines> read_source_lines(const std::string& source,
                                             const std::vector<std::filesystem::path>& folders,
                                             const std::optional<Excerpt>& stored = {});

}  // namespace twinrun

#pragma once

#include <filesystem>

#include "core/outputs/text_comparison.h"

namespace twinrun {

using PathPair = std::array<std::filesystem::path, 2>;

bool have_equal_bytes(const PathPair& files);

struct FileRules {
    TextRules text;
    /// Text is a log, and not a list of settings.
    bool is_a_log = true;
    /// Run B began with run A's file, and may have appended to it.
    bool may_be_appended_to = false;
};

/// Compares two files that are no checkpoints and whose bytes differ: JSON by its keys, event files
/// by their series, other text by its lines, and the rest by its bytes. The result has no name yet.
OutputComparison compare_plain_files(const PathPair& files, const Circumstances& circumstances,
                                     const FileRules& rules);

}  // namespace twinrun

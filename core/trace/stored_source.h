#pragma once

#include "core/trace/step.h"

namespace twinrun {

/// Some lines of one file that follow each other.
struct Excerpt {
    std::int64_t first = 1;   ///< The number of the first line.
    std::int64_t marked = 1;  ///< The number of the line that was asked for.
    std::vector<std::string> lines;
};

/// The user's lines that a run has named, and their neighbours, as they were when it ran.
struct StoredSource {
    TWINRUN_RECORD(StoredSource);
    TWINRUN_FIELD(std::vector<std::string>, source_places);
    TWINRUN_FIELD(std::vector<std::string>, source_texts);  ///< One for each place.

    void add(const Step& step);
    void add(const StoredSource& more);

    /// The lines around "FILE:LINE". Empty if that one was not stored.
    [[nodiscard]] std::optional<Excerpt> around(const std::string& place, int lines_around) const;
};

}  // namespace twinrun

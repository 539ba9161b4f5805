#pragma once

#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun::probe::python {

/// Path prefixes, each ending in a slash.
struct SourceFolders {
    std::string own;                     ///< Files in it get relative names.
    std::vector<std::string> libraries;  ///< Their lines are sources, but not the user's.
    std::vector<std::string> hidden;     ///< PyTorch and the probe, whose lines are never shown.
    std::string standard_library;        ///< Also hidden, except for `libraries` inside it.
};

/// Call this once, before `find_source`. Throws unless this process is CPython.
void start_finding_sources(SourceFolders folders);

/// Fills in the site from this thread's Python frames, if it has any. Takes Python's lock.
void find_source(Site& site);

}  // namespace twinrun::probe::python

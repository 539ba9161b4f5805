#pragma once

#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun::probe::python {

/// Path prefixes, each ending in a slash.
struct SourceFolders {
    std::string own;                     ///< Files in it get relative names.
    std::vector<std::string> libraries;  ///< Their lines are sources, but not the user's.
    std::vector<std::string> hidden;     ///< PyTorch and the probe, though they lie in those.
    std::string standard_library;        ///< Hidden too, but for the libraries in it.
};

/// Once, before `find_source`. Throws if this process is no CPython.
void start_finding_sources(SourceFolders folders);

/// From this thread's Python frames, if it has any. Takes Python's lock.
void find_source(Site& site);

}  // namespace twinrun::probe::python

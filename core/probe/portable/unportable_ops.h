#pragma once

#include <mutex>
#include <set>

#include "core/probe/record/open_step.h"

namespace twinrun::probe::portable {

/// Makes sure that an op without a portable kernel never passes in silence.
class UnportableOps {
public:
    /// Both may be null.
    UnportableOps(OpenStep* step, SiteTracker::SourceFinder find_source)
        : step_(step), find_source_(find_source) {}

    /// Names the op and its line in the recording. If this process records nothing, it ends the
    /// process instead: the program might catch an exception, and train on.
    void report(Symbol op);

private:
    OpenStep* step_;
    SiteTracker::SourceFinder find_source_;
    std::mutex mutex_;
    std::set<std::array<std::uint64_t, 3>> reported_;
};

}  // namespace twinrun::probe::portable

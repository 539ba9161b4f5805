#pragma once

// What lies behind a verdict, in words, for the terminal and the window alike.

#include "core/report/results.h"

namespace twinrun {

struct Section {
    std::string title;
    std::vector<std::string> lines;
    bool has_code = false;  ///< Its spaces matter.

    /// Its first lines and, if it has more, one that counts those.
    [[nodiscard]] std::vector<std::string> first_lines(std::size_t most) const;

    bool operator==(const Section&) const = default;
};

/// The line to change, the search for a fix, the replays, the growth, the other runs, and the
/// series of logs: those that the results have.
std::vector<Section> findings_of(const Results& results);

/// One sentence that sets the twins' gap in the final loss beside the reference's. Empty without
/// those.
std::string whether_it_matters(const Results& results);

/// Everything about how the runs were set up, side by side: first what differs and can pick a
/// kernel, then what else differs, then the rest. For one run, B's side repeats A's.
std::vector<SettingDifference> setups_side_by_side(const Results& results);

}  // namespace twinrun

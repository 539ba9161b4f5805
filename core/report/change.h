#pragma once

#include "core/report/results.h"

namespace twinrun {

/// The line that the verdict asks to change.
struct Change {
    std::string place;
    std::optional<Excerpt> source;    ///< As it was when the program ran.
    std::vector<std::string> values;  ///< As in "learning rate: 0.05 in A, 0.0167 in B".
};

/// Empty if the results blame no line.
std::optional<Change> change_of(const Results& results, int lines_around);

/// Each line with its number, and ">" before the one that is meant.
std::vector<std::string> numbered_lines(const Excerpt& excerpt);

/// The fix as it is pasted into a program or a shell: the one that was proven, or else the first
/// that the evidence suggests. Where no code says it, this is the advice and its line.
std::string fix_to_paste(const Results& results);

}  // namespace twinrun

#pragma once

// Reads the tapes on which a run has written its inputs. python/twinrun/inputs/tape.py has their
// format.

#include <filesystem>
#include <map>

#include "core/analysis/finding.h"
#include "core/trace/stored_source.h"

namespace twinrun {

/// The values of one kind that one source line has taken.
struct TapedInput {
    std::string key;  ///< A trial pins it by this, together with its line's other kinds.
    Evidence about;
    std::string first_value;  ///< Empty if it cannot be shown.
    StoredSource source;
    std::uint64_t digest = 0;  ///< Of its values in all processes. 0 if it has none.
};

struct Tapes {
    /// Values that were taken after that step are left out of the digests.
    Tapes(std::filesystem::path folder, StepIndex last_step);

    std::filesystem::path folder;
    std::vector<TapedInput> inputs;  ///< In the order of their first values.
};

/// One input for each line that has taken other values in each run. The most recent comes first.
std::vector<TapedInput> differing_inputs(const Tapes& a, const Tapes& b);

}  // namespace twinrun

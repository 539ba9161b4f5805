#pragma once

// What came of running the first difference's op many times on the very inputs that it had.

#include "core/trace/journal_reader.h"

namespace twinrun {

/// The replays in one run's set-up.
struct Replays {
    std::size_t run = 0;
    KernelMode kernel = KernelMode::stock;
    std::int64_t count = 0;
    std::int64_t distinct_results = 0;
    std::int64_t elements = 0;
    std::int64_t differing_elements = 0;  ///< In which any two replays differ.
    /// Between an element's least and greatest finite value.
    double largest_absolute = 0;
    std::uint64_t largest_ulps = 0;
    std::int64_t contested_cells = 0;
    /// For each replay, ‖result − reference‖ / ‖reference‖, where the reference is the same op in
    /// float64. None if it has no such kernel, or overwrites and so has no right answer.
    std::vector<double> errors;

    bool operator==(const Replays&) const = default;
};

struct Explanation {
    std::string why_not;  ///< A sentence, if there are no replays.
    std::optional<Call> call;
    bool has_inputs = false;
    std::vector<Replays> replays;  ///< Run A's, and run B's if its set-up is another.

    bool operator==(const Explanation&) const = default;
};

/// Why the op cannot be replayed to any purpose. Empty if it can.
std::string why_not_replayable(const OpRecord& a, const OpRecord& b);

/// Reads the results that follow `start` in the journal of that op's replay.
Replays tally_replays(const OpRecord& op, const ReplayStart& start, JournalReader& journal);

}  // namespace twinrun

#pragma once

// Makes trials with some inputs of one run and the rest of another's, and keeps a log of them.

#include <chrono>

#include "core/trials/tapes.h"
#include "core/workflows/pinned_trials.h"

namespace twinrun {

/// The inputs of one run or trial, as a later trial can be given them.
struct Inputs {
    Tapes tapes;
    std::uint64_t hash_seed = 0;
};

/// Two runs that differ, and the inputs that may be to blame.
struct Suspects {
    const Inputs& a;
    const Inputs& b;
    std::vector<TapedInput> row;
    PinnedTrial kind;                            ///< What the log says of each trial among them.
    const Tapes* source_of_suspects = &a.tapes;  ///< Where a pinned suspect's values come from.
};

struct OutOfTime : std::exception {};

class InputMixer {
public:
    using Deadline = std::optional<std::chrono::steady_clock::time_point>;

    InputMixer(PinnedTrials& trials, const Observer& observer, Deadline deadline)
        : trials_(&trials), observer_(&observer), deadline_(deadline) {}

    /// The first suspects get `a`'s values, and all other inputs `b`'s. Throws if the program
    /// fails, or `OutOfTime`.
    Reading try_with(const Suspects& suspects, std::size_t pinned);

    [[nodiscard]] const std::vector<PinnedTrial>& log() const { return log_; }
    [[nodiscard]] bool all_gave_one_result() const;

private:
    [[nodiscard]] Pins pins_for(const Suspects& suspects, std::size_t pinned) const;
    void add_to_log(const Suspects& suspects, std::size_t pinned, Reading reading);

    PinnedTrials* trials_;
    const Observer* observer_;
    Deadline deadline_;
    std::vector<PinnedTrial> log_;
    std::vector<Reading> readings_;  ///< One for each trial of the log.
    bool pins_process_ids_ = true;
};

}  // namespace twinrun

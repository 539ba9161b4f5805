#pragma once

// Runs the program again with pinned inputs, and reads off what it gives at the place where a pair
// of runs first differs.

#include "core/trials/halving.h"
#include "core/trials/trial.h"
#include "core/workflows/origin_values.h"

namespace twinrun {

/// A pair of runs that has diverged, with what the search for the cause needs of it.
struct PartedPair {
    /// Takes what those runs have left. Their folder must outlive this.
    PartedPair(const RunGroup& runs, const Results& results, Variation made_with);

    std::array<std::filesystem::path, 2> tapes;
    RunOutputs outputs_of_a;  ///< Only if the first difference is in an output.
    bool b_saw_what_a_wrote;
    Variation changes;  ///< Those under which the pair was run.
};

using Pins = std::map<std::string, std::filesystem::path>;

class PinnedTrials {
public:
    /// Stands for the result of a trial in which the program failed.
    static constexpr Reading failed = 1;

    /// With a `record` for the values at the origin, the trials capture those too.
    PinnedTrials(const Baseline& baseline, const PartedPair& pair, const Results& results,
                 const std::filesystem::path& session, std::optional<WhatToRecord> record);

    [[nodiscard]] Reading of_run(Side run) const { return of_runs_[run == Side::a ? 0 : 1]; }

    /// Runs B's command up to the first difference.
    Reading run(Pins pins, std::uint64_t hash_seed, bool follows_variables);

    /// The folder with the tapes of the latest trial. It lasts as long as this does.
    [[nodiscard]] std::filesystem::path latest_tapes() const;
    [[nodiscard]] const std::string& latest_failure() const { return latest_failure_; }

    /// Two trials that part at the origin, and if possible as runs A and B did.
    [[nodiscard]] std::optional<std::array<Capture, 2>> captures() const;

private:
    [[nodiscard]] Reading read(const Step& step, std::size_t run) const;
    [[nodiscard]] Reading read_outputs(const Trial& trial) const;
    Reading follow(const Trial& trial);

    const Baseline* baseline_;
    const PartedPair* pair_;
    const Results* results_;
    Finding origin_;
    Workspace folder_;
    std::optional<WhatToRecord> record_for_values_;
    std::array<std::optional<OpAddress>, 2> addresses_;
    std::array<Reading, 2> of_runs_{};
    std::vector<std::pair<Reading, Capture>> captures_;
    int count_ = 0;
    std::string latest_failure_;
};

}  // namespace twinrun

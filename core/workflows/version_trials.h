#pragma once

// The trials that compare two versions: each run again, in float32 if it uses 16 bits, and then run
// B with run A's tensors grafted in. python/twinrun/versions does the work inside them.

#include "core/trials/trial.h"

namespace twinrun {

/// With the first pair, an answer takes at most six starts of the program.
constexpr int trials_for_rounding = 4;

class VersionTrials : Immovable {
public:
    struct Plan {
        bool widens = false;
        bool grafts = false;
        WhatToRecord record;                                 ///< Of the first two trials.
        std::array<std::optional<StepIndex>, 2> last_steps;  ///< Set for a training.
        StepIndex first_update = 0;  ///< Grafts end with the step that first changes the weights.
    };

    /// Runs A and B again. Each start is taken from `starts_left`. Throws if either fails.
    VersionTrials(const Baseline& baseline, Plan plan, int& starts_left);

    /// From their first step on, however often this is called.
    [[nodiscard]] RunSource& steps_of(std::size_t run) const;

    /// Empty if nothing was to be grafted, or if the program calls no module and reads nothing out.
    [[nodiscard]] const std::optional<GraftTrial>& observed() const { return observed_; }

    /// Runs B once more, as that part. Throws if it fails.
    GraftTrial graft(GraftPart part);

    /// What the latest trials of the two runs printed and wrote, if both ran to their ends.
    [[nodiscard]] std::vector<OutputComparison> outputs(const Results& compared) const;

    [[nodiscard]] const Plan& plan() const { return plan_; }

    /// Empty unless a run has failed in float32. The plan then no longer widens.
    [[nodiscard]] const std::string& why_not_widened() const { return why_not_widened_; }

private:
    void run_again(std::size_t side);
    std::unique_ptr<Trial> run(std::size_t run, GraftPart part, const Variation& variation);
    [[nodiscard]] std::optional<GraftTrial> result_of(GraftPart part) const;

    const Baseline* baseline_;
    Plan plan_;
    int* starts_left_;
    Workspace folder_;
    std::array<std::unique_ptr<Trial>, 2> again_;
    std::unique_ptr<Trial> grafted_;
    std::optional<GraftTrial> observed_;
    std::string why_not_widened_;
};

}  // namespace twinrun

#pragma once

// The trials that compare two versions: each run again, in float32 if it uses 16 bits, and then run
// B with run A's tensors grafted in. python/twinrun/versions does the work inside them.

#include "core/trials/trial.h"

namespace twinrun {

class VersionTrials : Immovable {
public:
    struct Plan {
        bool widens = false;
        bool may_stay_narrow = false;  ///< A run that fails in float32 is started again as it is.
        bool grafts = false;
        /// If it is not 0, that step is only looked at, since its weights differ by rounding.
        StepIndex first_followed_step = 0;
        // These are for the first two trials.
        WhatToRecord record;
        std::array<std::optional<StepIndex>, 2> last_steps;
        /// Grafts end with the step that first changes run B's weights, if one does.
        std::optional<StepIndex> last_grafted_step;
    };

    /// Runs A and B again. Each start is taken from `starts_left`. Throws if either fails.
    VersionTrials(Baseline baseline, Plan plan, int& starts_left);

    /// From their first step on, however often this is called.
    [[nodiscard]] RunSource& steps_of(std::size_t run) const;

    /// Empty if nothing was to be grafted, or if the program calls no module and reads nothing out.
    [[nodiscard]] const std::optional<GraftTrial>& observed() const { return observed_; }

    /// Runs B once more, as that part. Throws if it fails.
    GraftTrial graft(GraftPart part);

    /// What the latest trials of the two runs printed and wrote. Empty unless both ran to their
    /// ends, and in one precision.
    [[nodiscard]] std::optional<std::vector<OutputComparison>> outputs(
        const Results& compared) const;

    /// The first of those that differs at all, also by a line that only one run has.
    [[nodiscard]] std::optional<OutputComparison> first_other_output(const Results& compared) const;

    [[nodiscard]] bool follow_a_later_step() const { return plan_.first_followed_step > 0; }
    [[nodiscard]] bool are_widened() const { return plan_.widens; }

    /// Empty unless a run has failed in float32.
    [[nodiscard]] const std::string& why_not_widened() const { return why_not_widened_; }

private:
    void run_again(std::size_t side);
    std::unique_ptr<Trial> run(std::size_t run, GraftPart part, Variation variation);
    [[nodiscard]] std::optional<GraftTrial> result_of(GraftPart part) const;

    Baseline baseline_;
    Plan plan_;
    int* starts_left_;
    Workspace folder_;
    std::array<std::unique_ptr<Trial>, 2> again_;
    std::unique_ptr<Trial> grafted_;
    std::optional<GraftTrial> observed_;
    std::string why_not_widened_;
};

}  // namespace twinrun

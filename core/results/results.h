#pragma once

#include "core/analysis/paths/gains.h"
#include "core/analysis/rounding/rounding_report.h"
#include "core/results/kept_folders.h"
#include "core/results/trial_results.h"

namespace twinrun {

/// All that is kept in memory of a session, finished or still being recorded. `answer_for` puts it
/// into words.
struct Results {
    std::vector<RunOverview> runs;  ///< One or two.
    std::optional<Report> report;   ///< For two runs.
    std::vector<GrowthPoint> growth;
    DistanceGrid layers;    ///< Of all steps, and so coarse if they are many.
    Amplifiers amplifiers;  ///< Measured only where a session is opened to be looked at.
    std::vector<KeptFolder> kept_files;
    TrialResults trials;
    /// For each run, its first NaN or infinity that reached a loss, a weight or an output.
    std::array<std::optional<Finding>, 2> nonfinite;

    std::optional<RoundingReport> rounding;  ///< If that was allowed.
    /// Each judged layer's distance. A cell's `relative` is in multiples of its floor.
    DistanceGrid floor_multiples;

    /// Sets those two. The judgement has paired more than the comparison of bits could, so its
    /// distances become the `growth`.
    void take(RoundingReport judgement);

    /// Puts what the search for its cause has shown into the first difference.
    void adopt_cause_search();

    /// Empty unless rounding was judged.
    [[nodiscard]] const Floors& floors() const;

    /// Null unless two versions were compared by grafts.
    [[nodiscard]] const Grafts* grafts() const {
        return rounding && rounding->grafts ? &*rounding->grafts : nullptr;
    }

    /// Null unless two versions were compared token by token.
    [[nodiscard]] const TokenMap* token_map() const {
        const Grafts* const all = grafts();
        return all != nullptr && all->token_map ? &*all->token_map : nullptr;
    }

    /// Null unless the bits differ, and the question is whether that is only rounding.
    [[nodiscard]] const RoundingReport* up_to_rounding() const {
        return rounding && has_verdict(Verdict::diverged) ? &*rounding : nullptr;
    }

    /// What the answer is about: the first result beyond rounding if rounding is allowed, and else
    /// the first difference. Null if there is none.
    [[nodiscard]] const Finding* finding() const;

    /// The earlier of `nonfinite`, at run A's step number. It says if only one run has it there.
    [[nodiscard]] std::optional<Finding> first_nonfinite() const;

    /// Where the bits first differ, whether or not that is allowed. Null if they do not.
    [[nodiscard]] const Finding* first_difference() const {
        return report && !report->origins.empty() ? &report->origins.front() : nullptr;
    }

    /// Where a view opens: at the finding or, in runs that differ only by rounding, where they do.
    /// In runs that do not differ, it opens at the first NaN.
    [[nodiscard]] const Finding* focus() const {
        const Finding* const difference = finding() != nullptr ? finding() : first_difference();
        const std::optional<Finding>& in_a = nonfinite.front();
        return difference == nullptr && in_a ? &*in_a : difference;
    }
    [[nodiscard]] StepIndex focus_step() const { return focus() != nullptr ? focus()->step : 0; }

    [[nodiscard]] bool has_verdict(Verdict verdict) const {
        return report && report->verdict == verdict;
    }

    // Each is null unless two of that kind were compared. A log beside a recording counts as a log.
    [[nodiscard]] auto* recordings() const { return report ? report->recordings() : nullptr; }
    [[nodiscard]] auto* logs() const { return report ? report->logs() : nullptr; }
    [[nodiscard]] auto* checkpoints() const { return report ? report->checkpoints() : nullptr; }

    /// Whether these are recordings, one or two.
    [[nodiscard]] bool are_recordings() const { return !report || recordings() != nullptr; }

    [[nodiscard]] bool emulated() const;

    /// The steps that every run has finished.
    [[nodiscard]] std::int64_t steps() const;

    /// What to add to a run's own step numbers to get run A's, which everything shown goes by.
    [[nodiscard]] StepIndex shift_of(std::size_t run) const {
        return run == 1 && report ? report->step_offset : 0;
    }

    /// Just past the last step of either run.
    [[nodiscard]] StepIndex end_step() const;

    /// The loss that is trained on. Empty if the run has none, or no such step.
    [[nodiscard]] std::optional<double> loss_at(std::size_t run, StepIndex step) const;

    [[nodiscard]] bool any_run_ended(Ending ending) const;
    [[nodiscard]] bool interrupted() const {
        return any_run_ended(Ending::stopped) || any_run_ended(Ending::failed);
    }

    [[nodiscard]] bool would_race() const {
        return recordings() != nullptr && !recordings()->would_race.empty();
    }

    /// The lines around "FILE:LINE", as that run or a trial of it saw them. Two versions can have
    /// different text there, so the other run's serve only if both have one revision.
    [[nodiscard]] std::optional<Excerpt> stored_lines(const std::string& place, int lines_around,
                                                      Side run) const;
};

}  // namespace twinrun

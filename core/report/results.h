#pragma once

#include "core/analysis/closer_look.h"
#include "core/analysis/fix/fix_search.h"
#include "core/analysis/paths/gains.h"
#include "core/analysis/replay/explanation.h"
#include "core/analysis/report.h"
#include "core/analysis/rounding/rounding_report.h"
#include "core/trace/distance_grid.h"
#include "core/trace/overview.h"

namespace twinrun {

/// A folder beside a session, with files that one of its runs wrote.
struct KeptFolder {
    TWINRUN_RECORD(KeptFolder);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(std::string, folder);
    /// It has the files from outside the run's own folder, under their full paths.
    TWINRUN_FIELD(bool, is_elsewhere, .column = "elsewhere") = false;
};

/// All that is kept in memory of a session, finished or still being recorded.
struct Results {
    std::vector<RunOverview> runs;  ///< One or two.
    std::optional<Report> report;   ///< For two runs.
    std::vector<GrowthPoint> growth;
    DistanceGrid layers;    ///< Of all steps, and so coarse if they are many.
    Amplifiers amplifiers;  ///< Measured only where a session is opened to be looked at.

    std::vector<KeptFolder> kept_files;

    // From running the program again.
    std::optional<Explanation> explanation;
    std::vector<OtherGrowth> others;
    std::optional<Fix> fix;
    CloserLook closer_look;

    std::optional<RoundingReport> rounding;  ///< If that was allowed.
    /// Each judged layer's distance. A cell's `relative` is in multiples of its floor.
    DistanceGrid floor_multiples;

    /// Sets those two. The judgement has paired more than the comparison of bits could, so its
    /// distances become the `growth`.
    void take(RoundingReport judgement);

    /// Null unless the bits differ, and the question is whether that is only rounding.
    [[nodiscard]] const RoundingReport* up_to_rounding() const {
        return rounding && report && report->verdict == Verdict::diverged ? &*rounding : nullptr;
    }

    /// Null unless something differs by more than rounding.
    [[nodiscard]] const Beyond* first_beyond() const {
        return rounding && rounding->first_beyond ? &*rounding->first_beyond : nullptr;
    }

    /// A log beside a recording makes a comparison of logs.
    [[nodiscard]] RunKind kind() const {
        return runs.empty() ? RunKind::recording : runs.front().info.kind;
    }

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

    /// Null unless two recordings were compared.
    [[nodiscard]] const RecordingReport* recordings() const {
        return report ? report->recordings() : nullptr;
    }

    [[nodiscard]] bool would_race() const {
        return recordings() != nullptr && !recordings()->would_race.empty();
    }

    [[nodiscard]] std::optional<Flip> first_flip() const {
        return recordings() != nullptr ? recordings()->first_flip : std::nullopt;
    }

    /// The lines around "FILE:LINE", as run B or else run A stored them.
    [[nodiscard]] std::optional<Excerpt> stored_lines(const std::string& place,
                                                      int lines_around) const {
        const auto of_b = runs.back().source.around(place, lines_around);
        return of_b ? of_b : runs.front().source.around(place, lines_around);
    }

    /// The step to look at first.
    [[nodiscard]] StepIndex telling_step() const {
        if (first_beyond() != nullptr) {
            return first_beyond()->step;
        }
        return first_difference() != nullptr ? first_difference()->step : 0;
    }

    /// Null unless the runs diverged at a known place.
    [[nodiscard]] const Origin* first_difference() const {
        return report && !report->origins.empty() ? &report->origins.front() : nullptr;
    }
};

}  // namespace twinrun

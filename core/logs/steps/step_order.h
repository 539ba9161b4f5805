#pragma once

#include <string>
#include <vector>

#include "core/trace/scalar_series.h"

namespace twinrun {

/// Counts the steps that any of the series has.
std::int64_t count_distinct_steps(const auto& all) {
    std::vector<StepIndex> steps;
    const std::vector<StepIndex>* previous = nullptr;
    for (const auto& series : all) {
        if (previous == nullptr || (series.steps != *previous && series.steps != steps)) {
            previous = &series.steps;
            steps.insert(steps.end(), previous->begin(), previous->end());
        }
    }
    std::ranges::stable_sort(steps);  // A merge sort, which is quick on sorted stretches.
    return std::ranges::unique(steps).begin() - steps.begin();
}

/// For values that are shown many times a step, as in a progress bar.
void keep_last_of_each_step(ScalarSeries& series);

/// Puts each series in strictly rising order of steps, and notes for the report what was changed.
class StepOrder {
public:
    /// If the whole run has only one step number, repeated values are counted from 0 instead.
    StepOrder(std::vector<ScalarSeries>& all, bool has_one_step)
        : all_(&all), has_one_step_(has_one_step) {}

    /// Takes values in the order of the file and keeps them all, as any may be the one that
    /// differs. Several values a step become "loss", "loss#row2" and so on. A step that comes again
    /// gives "loss" and "loss#repeat". `is_numbered` says that each value had a step number on its
    /// own row; only then can a repeated step be due to a restart.
    void append(ScalarSeries series, bool is_numbered);

    void describe(std::vector<std::string>& notes) const;
    [[nodiscard]] bool has_counted_steps() const { return !counted_.empty(); }

private:
    void append_counted(ScalarSeries series);
    void append_sorted(ScalarSeries series);

    std::vector<ScalarSeries>* all_;
    bool has_one_step_;
    std::int64_t strays_ = 0;
    std::vector<StepIndex> replaced_;  ///< The step of each value that a different one replaced.
    std::vector<std::string> split_;
    std::vector<std::string> counted_;
};

}  // namespace twinrun

#pragma once

#include <string>
#include <vector>

#include "core/trace/scalar_series.h"

namespace twinrun {

/// For a series that is redrawn, in which a value that the next one replaces is no loss.
void keep_last_of_each_step(ScalarSeries& series);

/// Makes the steps of series rise, and keeps account of what that took.
class StepOrder {
public:
    /// Where the whole run has one step number, that cannot tell any values apart.
    explicit StepOrder(bool has_one_step) : has_one_step_(has_one_step) {}

    /// Takes values in the order of the file, and keeps them all, as any might be the one that
    /// differs. A series with several values a step becomes "loss", "loss#row2" and so on, and one
    /// that comes back to a step "loss" and "loss#repeat". Only one that `is_numbered`, with a step
    /// number beside each value, can have repeated a step in a restart.
    void append(ScalarSeries series, bool is_numbered, std::vector<ScalarSeries>& all);

    void describe(std::vector<std::string>& notes) const;

private:
    void append_counted(ScalarSeries series, std::vector<ScalarSeries>& all);
    void append_sorted(ScalarSeries series, std::vector<ScalarSeries>& all);

    bool has_one_step_;
    std::int64_t strays_ = 0;
    std::int64_t replaced_ = 0;
    StepIndex first_replaced_ = 0;
    std::vector<std::string> split_;
    std::vector<std::string> counted_;
};

}  // namespace twinrun

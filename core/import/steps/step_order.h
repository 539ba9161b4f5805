#pragma once

#include <string>
#include <vector>

#include "core/trace/scalar_series.h"

namespace twinrun {

/// Makes the steps of series rise, and keeps account of what that took.
class StepOrder {
public:
    /// In a log that is redrawn, a value that a later one replaces is no loss.
    explicit StepOrder(bool is_redrawn) : is_redrawn_(is_redrawn) {}

    /// Takes values in the order of the file. A series with several values a step
    /// becomes several: "loss", "loss#row2" and so on. Only one that `is_numbered`, with a step
    /// number beside each value, can have repeated a step in a restart.
    void append(ScalarSeries series, bool is_numbered, std::vector<ScalarSeries>& all);

    void describe(std::vector<std::string>& notes) const;

private:
    void drop_overlap(ScalarSeries& series, bool keeps_repeats);

    bool is_redrawn_;
    std::int64_t replaced_ = 0;
    StepIndex first_replaced_ = 0;
    std::vector<std::string> split_;
    std::vector<std::string> counted_;
};

}  // namespace twinrun

#pragma once

#include <optional>
#include <string>

#include "core/trace/step.h"

namespace twinrun {

/// One drawing of a bar by tqdm or Keras, without its times and rates.
struct ProgressBar {
    std::string_view description;
    std::string_view values;
    std::string_view printed_after;  ///< What the program printed before the line had ended.
    std::int64_t count = 0;
    std::int64_t total = 0;      ///< 0 if unknown.
    bool count_may_lag = false;  ///< tqdm updates its values at once, but its count on a timer.
};

std::optional<ProgressBar> find_progress_bar(std::string_view line);

/// Gives each drawing of a bar its step. A pass is one run of the bar from 0 to its total.
class BarSteps {
public:
    StepIndex step_of(const ProgressBar& bar);

    /// The next drawing starts a new pass, even if it shows the same count.
    void end_pass() { pass_has_ended_ = step_ > 0; }

    [[nodiscard]] bool is_under_way() const { return count_ > 0 && count_ < total_; }

private:
    StepIndex earlier_passes_ = 0;
    StepIndex step_ = 0;
    std::int64_t count_ = 0;
    std::int64_t total_ = 0;
    std::string shown_;
    bool skips_counts_ = false;
    bool pass_has_ended_ = false;
};

}  // namespace twinrun

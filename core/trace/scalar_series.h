#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

TWINRUN_ENUM(Rounding, none, decimals, digits);

/// How much of each value a log has kept.
struct Precision {
    TWINRUN_RECORD(Precision);
    /// `float32` if every value is one, `int64` if every value is whole, and otherwise `float64`.
    TWINRUN_FIELD(DType, dtype) = DType::float64;
    TWINRUN_FIELD(Rounding, rounding) = Rounding::none;
    TWINRUN_FIELD(std::int32_t, count) = 0;  ///< Of decimals, or of significant digits.
};

/// A loss of a recording, or a column of a log.
struct ScalarSeries {
    TWINRUN_RECORD(ScalarSeries);
    TWINRUN_FIELD(std::string, name);
    TWINRUN_FIELD(std::vector<double>, values);
    /// Rising, and one for each value. A recording has none: its values are those of steps 0, 1, …,
    /// with NaN where a step has no such loss.
    TWINRUN_FIELD(std::vector<StepIndex>, steps);
    TWINRUN_FIELD(Precision, precision);

    [[nodiscard]] StepIndex step_of(std::size_t index) const {
        return steps.empty() ? static_cast<StepIndex>(index) : steps[index];
    }

    /// Just past the last step.
    [[nodiscard]] StepIndex end_step() const {
        return values.empty() ? 0 : step_of(values.size() - 1) + 1;
    }

    [[nodiscard]] std::optional<double> at(StepIndex step) const {
        const std::int64_t index =
            steps.empty() ? step : std::ranges::lower_bound(steps, step) - steps.begin();
        if (index < 0 || index >= std::ssize(values) || step_of(index) != step) {
            return std::nullopt;
        }
        return values[index];
    }
};

}  // namespace twinrun

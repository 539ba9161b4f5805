#include "core/trace/scalar_series.h"

#include <algorithm>

namespace twinrun {

std::optional<double> ScalarSeries::at(StepIndex step) const {
    const std::int64_t index =
        steps.empty() ? step : std::ranges::lower_bound(steps, step) - steps.begin();
    if (index < 0 || index >= std::ssize(values) || step_of(index) != step) {
        return std::nullopt;
    }
    return values[index];
}

}  // namespace twinrun

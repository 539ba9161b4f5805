#include "core/report/results.h"

#include <algorithm>

namespace twinrun {

bool Results::emulated() const {
    return std::ranges::any_of(runs, &RunOverview::emulated);
}

std::int64_t Results::steps() const {
    return runs.empty() ? 0 : std::ranges::min_element(runs, {}, &RunOverview::steps)->steps;
}

StepIndex Results::end_step() const {
    return runs.empty()
               ? 0
               : std::max(runs.front().steps, runs.back().steps + shift_of(runs.size() - 1));
}

std::optional<double> Results::loss_at(std::size_t run, StepIndex step) const {
    const std::vector<ScalarSeries>& losses = runs.at(run).losses;
    step -= shift_of(run);
    if (losses.empty() || step < 0 || step >= std::ssize(losses.front().values)) {
        return std::nullopt;
    }
    return losses.front().values[step];
}

bool Results::any_run_ended(Ending ending) const {
    return std::ranges::any_of(
        runs, [ending](const RunOverview& run) { return run.end.ending == ending; });
}

}  // namespace twinrun

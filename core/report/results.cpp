#include "core/report/results.h"

#include <algorithm>

namespace twinrun {

bool Results::emulated() const {
    return std::ranges::any_of(runs, &RunOverview::emulated) || (fix && fix->was_emulated);
}

std::int64_t Results::steps() const {
    return runs.empty() ? 0 : std::ranges::min_element(runs, {}, &RunOverview::steps)->steps;
}

StepIndex Results::end_step() const {
    StepIndex end = 0;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        end = std::max(end, runs[run].steps + shift_of(run));
        for (const ScalarSeries& series : runs[run].losses) {
            end = std::max(end, series.end_step() + shift_of(run));
        }
    }
    return end;
}

std::optional<double> Results::loss_at(std::size_t run, StepIndex step) const {
    const std::vector<ScalarSeries>& losses = runs.at(run).losses;
    return losses.empty() ? std::nullopt : losses.front().at(step - shift_of(run));
}

bool Results::any_run_ended(Ending ending) const {
    return std::ranges::any_of(
        runs, [ending](const RunOverview& run) { return run.end.ending == ending; });
}

}  // namespace twinrun

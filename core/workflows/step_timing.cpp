#include "core/workflows/step_timing.h"

#include <algorithm>

#include "core/trials/trial.h"

namespace twinrun {
namespace {

double median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

std::vector<double> seconds_of_steps(const Baseline& baseline, Variation way, std::int64_t steps) {
    // PyTorch's own kernels stand in for an emulated race, whose speed says nothing.
    const KernelPlan& own = baseline.request.runs.front().kernels;
    way.kernels = KernelPlan{KernelMode::stock}.with(own.without_races()).with(way.kernels);
    way.record = {.only_times = true};
    way.last_step = steps - 1;
    const Trial trial = run_trial(baseline, Runs::a, way);
    std::vector<double> seconds;
    while (const auto step = trial.steps().next()) {
        if (!step->is_tail) {
            seconds.push_back(step->seconds);
        }
    }
    trial.finish();
    return seconds;
}

}  // namespace

std::optional<StepCost> time_steps(const Baseline& baseline, const Variation& fix,
                                   std::int64_t steps) {
    constexpr std::int64_t most_steps = 50;
    std::array<std::vector<double>, 2> seconds;
    double noise = 0;
    for (const std::size_t turn : {0, 1, 1, 0}) {
        const auto all =
            seconds_of_steps(baseline, turn == 0 ? Variation() : fix, std::min(steps, most_steps));
        if (all.size() < 2) {
            return std::nullopt;
        }
        // The first step is left out, because it includes the program's set-up.
        if (!seconds[turn].empty()) {
            const double ratio = median({all.begin() + 1, all.end()}) / median(seconds[turn]);
            noise = std::max({noise, ratio - 1, 1 / ratio - 1});
        }
        seconds[turn].insert(seconds[turn].end(), all.begin() + 1, all.end());
    }
    return StepCost{median(seconds[0]), median(seconds[1]), std::ssize(seconds[1]), noise};
}

}  // namespace twinrun

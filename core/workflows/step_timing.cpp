#include "core/workflows/step_timing.h"

#include <algorithm>

#include "core/workflows/side_run.h"

namespace twinrun {
namespace {

double median(std::vector<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace

std::optional<StepCost> time_steps(const RunRequest& stock, const RunRequest& fixed,
                                   std::int64_t steps, const Workspace& workspace,
                                   const Observer& observer) {
    constexpr std::int64_t most_steps = 50;
    std::array<std::vector<double>, 2> seconds;
    double noise = 0;
    for (const std::size_t turn : {0, 1, 1, 0}) {
        const RunRequest& way = turn == 0 ? stock : fixed;
        const ProbeSettings settings{
            .kernels = way.kernels, .steps = std::min(steps, most_steps), .only_times = true};
        const auto all = SideRun(way, settings, workspace, observer).finish();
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

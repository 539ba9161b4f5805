#include "core/workflows/compare_logs.h"

#include <algorithm>
#include <numeric>

#include "core/logs/compare/log_comparison.h"
#include "core/results/masking.h"

namespace twinrun {
namespace {

/// Of a recording, a comparison with a log can use only the losses.
RunOverview series_of(FiledRun run) {
    if (run.steps && run.overview.losses.empty()) {
        run.overview = {run.overview.info};
        while (const auto step = run.steps->next()) {
            run.overview.add(*step);
        }
        run.overview.end = run.steps->end();
    }
    return std::move(run.overview);
}

void turn_into_log(RunOverview& run) {
    run.info.kind = RunKind::log;
    for (ScalarSeries& series : run.losses) {
        if (series.steps.empty()) {
            series.steps.resize(series.values.size());
            std::iota(series.steps.begin(), series.steps.end(), 0);
        }
    }
}

}  // namespace

Results compare_as_logs(std::vector<FiledRun> runs, std::span<const std::string> series) {
    Results results;
    for (FiledRun& run : runs) {
        mask_secrets_in(results.runs.emplace_back(series_of(std::move(run))));
    }
    LogComparison comparison = compare_logs(results.runs[0], results.runs[1], series);
    std::ranges::for_each(results.runs, turn_into_log);
    results.report = std::move(comparison.report);
    results.growth = std::move(comparison.growth);
    return results;
}

}  // namespace twinrun

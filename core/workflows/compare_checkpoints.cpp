#include "core/workflows/compare_checkpoints.h"

#include <algorithm>
#include <utility>

#include "core/logs/read_logs.h"
#include "core/report/sentences.h"
#include "core/store/checkpoint_pair.h"
#include "core/store/pipeline.h"
#include "core/workflows/compare_logs.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

class CheckpointRun final : public RunSource {
public:
    CheckpointRun(const fs::path& path, Step step, std::string left_out)
        : name_(path), step_(std::move(step)), left_out_(std::move(left_out)) {}

    RunInfo info() override { return {.settings = {{"file", name_}}, .kind = RunKind::checkpoint}; }
    std::optional<Step> next() override { return std::exchange(step_, std::nullopt); }
    RunEnd end() override { return {.message = left_out_}; }

private:
    std::string name_;
    std::optional<Step> step_;
    std::string left_out_;
};

/// Throws unless each folder has the log of one run, and those give a verdict.
Results compare_logs_beside(const std::array<fs::path, 2>& folders) {
    std::vector<FiledRun> runs;
    for (const fs::path& folder : folders) {
        std::vector<RunOverview> logs =
            is_log_folder(folder) ? read_logs(folder) : std::vector<RunOverview>();
        if (logs.size() != 1) {
            throw Error(folder.string() +
                        (logs.empty() ? " has none." : " has those of two runs."));
        }
        runs.push_back({std::move(logs.front())});
    }
    Results results = compare_as_logs(std::move(runs), {});
    if (!results.report || results.report->verdict == Verdict::inconclusive) {
        throw Error(headline(results));
    }
    return results;
}

void add_checkpoints(Report& logs, const Report& checkpoints) {
    if (checkpoints.verdict != Verdict::inconclusive) {
        std::get<LogReport>(logs.details).checkpoints = *checkpoints.checkpoints();
        std::erase_if(logs.caveats, [](const Caveat& caveat) {
            return caveat.limit == Limit::only_logged_numbers;
        });
    }
    logs.caveats.insert(logs.caveats.end(), checkpoints.caveats.begin(), checkpoints.caveats.end());
}

}  // namespace

Outcome compare_checkpoint_files(const std::array<fs::path, 2>& paths, const fs::path& output,
                                 const Observer& observer) {
    std::optional<Results> logs;
    std::string left_out;
    if (std::ranges::any_of(paths, is_log_folder)) {
        try {
            logs = compare_logs_beside(paths);
        } catch (const Error& error) {
            left_out = std::string("Its logs were not compared step by step. ") + error.what();
        }
    }
    const std::array<Step, 2> steps = read_checkpoint_pair(paths, observer);
    const auto compare_into = [&](const fs::path& session, const Observer& told) {
        const std::array<std::unique_ptr<RunSource>, 2> runs{
            std::make_unique<CheckpointRun>(paths[0], steps[0], left_out),
            std::make_unique<CheckpointRun>(paths[1], steps[1], "")};
        return run_stored(runs, session, told);
    };
    if (logs && logs->report) {
        const Report checkpoints = compare_into({}, {}).results.report.value_or(Report());
        if (logs->report->verdict == Verdict::diverged ||
            checkpoints.verdict != Verdict::diverged) {
            add_checkpoints(*logs->report, checkpoints);
            return save_log_results(std::move(*logs), output);
        }
    }
    return compare_into(output, observer);
}

}  // namespace twinrun

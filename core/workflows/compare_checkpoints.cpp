#include "core/workflows/compare_checkpoints.h"

#include <algorithm>
#include <utility>

#include "core/analysis/checkpoint_comparison.h"
#include "core/analysis/comparer.h"
#include "core/base/collect.h"
#include "core/logs/read_logs.h"
#include "core/outputs/checkpoint_pair.h"
#include "core/report/answer.h"
#include "core/results/masking.h"
#include "core/session/session_writer.h"
#include "core/store/saved_runs.h"
#include "core/workflows/compare_logs.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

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
        throw Error(answer_for(results).headline);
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

/// A session keeps each checkpoint as a step without ops, so that its tensors can be browsed. The
/// results are those of the `logs`, which can name a step, unless only the checkpoints differ.
Outcome compare_entries(std::array<Step, 2> entries, std::vector<RunOverview> files,
                        std::optional<Results> logs, const fs::path& output) {
    for (const std::size_t run : {0, 1}) {
        mask_secrets_in(files[run]);
        mask_secrets_in(entries[run]);
        files[run].steps = 1;
    }
    CheckpointComparison compared = compare_checkpoints(entries[0].layers, entries[1].layers);
    Report& report = compared.report;
    if (logs && logs->report &&
        (logs->has_verdict(Verdict::diverged) || report.verdict != Verdict::diverged)) {
        add_checkpoints(*logs->report, report);
        return save_compared(std::move(*logs), output);
    }
    report.environment_differences = differing_settings(files[0].info, files[1].info);
    if (const std::string& note = files[0].end.message; !note.empty()) {
        report.caveats.push_back({.limit = Limit::note_on_run, .run = Side::a, .subject = note});
    }
    return save_compared({std::move(files), std::move(report), {compared.distances.growth}}, output,
                         [&](SessionWriter& session) {
                             session.add_step(0, entries[0]);
                             session.add_step(1, entries[1]);
                             session.add_comparison({.distances = compared.distances});
                         });
}

}  // namespace

Outcome compare_checkpoint_files(const std::array<fs::path, 2>& paths, const fs::path& output,
                                 const Observer& observer) {
    const auto overview_of = [](const fs::path& path) {
        return RunOverview{{.settings = {{"file", path}}, .kind = RunKind::checkpoint}};
    };
    std::vector<RunOverview> files = collect(paths, overview_of);
    std::optional<Results> logs;
    if (std::ranges::any_of(paths, is_log_folder)) {
        try {
            logs = compare_logs_beside(paths);
        } catch (const Error& error) {
            files[0].end.message =
                std::string("Its logs were not compared step by step. ") + error.what();
        }
    }
    return compare_entries(read_checkpoint_pair(paths, Circumstances(), observer), std::move(files),
                           std::move(logs), output);
}

Outcome compare_stored_checkpoints(const std::vector<FiledRun>& runs, const fs::path& output) {
    return compare_entries(
        {runs[0].steps->next().value_or(Step()), runs[1].steps->next().value_or(Step())},
        collect(runs, &FiledRun::overview), {}, output);
}

}  // namespace twinrun

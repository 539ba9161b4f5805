#include "core/workflows/stored_runs.h"

#include <algorithm>
#include <future>

#include "core/outputs/run_outputs.h"
#include "core/pipeline/run_files.h"
#include "core/report/json.h"
#include "core/results/stored_json.h"
#include "core/session/session_reader.h"
#include "core/session/session_writer.h"
#include "core/store/running_recording.h"
#include "core/store/saved_runs.h"
#include "core/store/workspace.h"
#include "core/workflows/compare_checkpoints.h"
#include "core/workflows/compare_logs.h"
#include "core/workflows/rounding.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

bool is_being_recorded(const fs::path& path) {
    return !running_workspace_of(path).empty();
}

std::vector<FiledRun> stored_or_running(const fs::path& path, const Observer& observer) {
    const fs::path workspace = running_workspace_of(path);
    if (workspace.empty()) {
        return runs_in(path);
    }
    observer.on_stage("Following " + path.string() + ", which is being recorded");
    return only(follow_recording(workspace, observer));
}

void require_two_files(const std::vector<fs::path>& files) {
    if (std::error_code missing;
        files.front() == files.back() || equivalent(files.front(), files.back(), missing)) {
        throw Error("Both names are the file " + files.front().string() +
                    ", and a run always equals itself; name the other run.");
    }
}

std::vector<FiledRun> two_runs_in(const std::vector<fs::path>& files, const Observer& observer) {
    if (files.empty() || files.size() > 2) {
        throw Error("Give one file that holds two runs, or two files that hold one each.");
    }
    if (files.size() == 1) {
        auto runs = runs_in(files.front());
        if (runs.size() != 2) {
            throw Error(files.front().string() + " holds one run; name a second file to compare.");
        }
        return runs;
    }
    // The observer may be called only on this thread.
    auto reading_second =
        is_being_recorded(files.back())
            ? std::async(std::launch::deferred, stored_or_running, files.back(), observer)
            : std::async(std::launch::async, runs_in, files.back());
    auto runs = stored_or_running(files.front(), observer);
    auto second = reading_second.get();
    if (runs.size() != 1 || second.size() != 1) {
        const bool is_first = runs.size() != 1;
        const RunOverview& run = (is_first ? runs : second).back().overview;
        // For a log, that says where the second run was taken to begin.
        const std::string why = run.info.kind == RunKind::log ? run.end.message : "";
        throw Error((is_first ? files.front() : files.back()).string() +
                    " holds two runs; name it alone, or give two files that hold one each." +
                    (why.empty() ? "" : " " + why));
    }
    require_two_files(files);
    runs.push_back(std::move(second.front()));
    return runs;
}

/// The files may be gone, so a session of two runs keeps what was found when it was made.
std::vector<OutputComparison> outputs_found_in(const fs::path& file) {
    return is_session(file) ? report_from_json(SessionReader(file).comparison().report_json).outputs
                            : std::vector<OutputComparison>();
}

/// A recording has the last lines that its run printed and, if they were private, its files.
std::vector<OutputComparison> compare_stored_outputs(const std::vector<fs::path>& files,
                                                     const Observer& observer,
                                                     const Results& compared) {
    if (files.size() == 1) {
        return outputs_found_in(files.front());
    }
    if (!std::ranges::all_of(files, [](const fs::path& file) {
            return is_regular_file(file) && is_session(file);
        })) {
        return {};
    }
    OutputPair outputs;
    for (const std::size_t run : {0, 1}) {
        const std::string& printed = compared.runs[run].end.output;
        outputs.runs[run] = {printed, std::ranges::count(printed, '\n') + 1 >= RunEnd::lines_kept};
        if (!files_of(files[run], compared.runs[run].info).empty()) {
            outputs.runs[run].root = run_folder_in(files_beside(files[run]), 0, false);
        }
    }
    return compare_outputs(std::move(outputs), compared, observer);
}

Outcome compare_logs_in(std::vector<FiledRun> runs, const CompareRequest& request) {
    Results results = compare_as_logs(std::move(runs), request.series);
    if (results.report && results.has_verdict(Verdict::identical) && request.series.empty()) {
        results.report->add_outputs(
            request.files.size() == 2
                ? compare_log_lines({request.files[0], request.files[1]}, results)
                : outputs_found_in(request.files.front()),
            results.end_step() - 1);
    }
    for (const fs::path& file : request.files) {
        if (results.report && holds_checkpoint(file)) {
            results.report->caveats.push_back(
                {.limit = Limit::unread_checkpoints, .subject = file});
        }
    }
    return save_compared(std::move(results), request.output);
}

}  // namespace

bool needs_comparing(const fs::path& path) {
    std::error_code ignored;
    return exists(path, ignored) && !is_workspace(path) && !is_meant_as_session(path);
}

Outcome compare_files(const CompareRequest& request, const Observer& observer) {
    for (const fs::path& file : request.files) {
        if (std::error_code missing; equivalent(file, request.output, missing)) {
            throw Error("The output would replace " + file.string() + "; choose another name.");
        }
    }
    const bool is_live = std::ranges::any_of(request.files, is_being_recorded);
    if (is_live && request.allows_rounding) {
        throw Error("--allow rounding needs finished recordings, and one is still being made.");
    }
    if (request.files.size() == 2 && request.series.empty() && !request.allows_rounding &&
        !is_live && std::ranges::all_of(request.files, holds_checkpoint)) {
        require_two_files(request.files);
        return compare_checkpoint_files({request.files[0], request.files[1]}, request.output,
                                        observer);
    }
    std::vector<FiledRun> runs = two_runs_in(request.files, observer);
    const auto count = [&](RunKind kind) {
        return std::ranges::count(runs, kind,
                                  [](const FiledRun& run) { return run.overview.info.kind; });
    };
    if (count(RunKind::checkpoint) == 1) {
        throw Error("One file is a checkpoint and the other is not; give two checkpoints.");
    }
    if (request.allows_rounding && count(RunKind::recording) < 2) {
        throw Error(
            "--allow rounding needs two recordings: logs and checkpoints do not show how a "
            "difference came about.");
    }
    if (count(RunKind::log) > 0) {
        return compare_logs_in(std::move(runs), request);
    }
    if (!request.series.empty()) {
        throw Error("--series is for logs; of these files, everything is compared.");
    }
    if (count(RunKind::checkpoint) == 2) {
        return compare_stored_checkpoints(runs, request.output);
    }
    const std::array sources{std::move(runs[0].steps), std::move(runs[1].steps)};
    return run_stored(
        sources, request.output, observer,
        [&](Results& results, const fs::path& session) {
            if (request.allows_rounding && results.report) {
                if (results.recordings()->level < Level::ops) {
                    throw Error("--allow rounding needs recordings of level ops.");
                }
                const std::vector<FiledRun> again = two_runs_in(request.files, observer);
                results.take(
                    judge_by_estimate(*again[0].steps, *again[1].steps, results, observer));
                if (!session.empty()) {
                    add_trials(session, trials_to_store(results));
                }
            }
        },
        is_live ? std::optional(0) : std::nullopt,
        std::bind_front(compare_stored_outputs, request.files, observer));
}

}  // namespace twinrun

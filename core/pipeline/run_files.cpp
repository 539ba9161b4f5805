#include "core/pipeline/run_files.h"

#include <algorithm>
#include <utility>

#include "core/base/collect.h"
#include "core/logs/read_logs.h"
#include "core/session/session_reader.h"
#include "core/tensors/checkpoints/checkpoint.h"
#include "core/trace/journal_reader.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

std::vector<FiledRun> unread_checkpoint() {
    std::vector<FiledRun> runs(1);
    runs.front().overview.info.kind = RunKind::checkpoint;
    return runs;
}

bool is_named_like_recording(const fs::path& file) {
    return file.extension() == ".h5" || file.extension() == ".journal";
}

std::vector<FiledRun> logs_in(const fs::path& path) {
    return collect(read_logs(path), [](RunOverview& log) { return FiledRun{std::move(log)}; });
}

std::vector<FiledRun> runs_in_file(const fs::path& file) {
    if (is_journal(file)) {
        return only(std::make_unique<JournalReader>(file));
    }
    if (!is_meant_as_session(file)) {
        return is_checkpoint(file) ? unread_checkpoint() : logs_in(file);
    }
    const SessionReader session(file);
    std::vector<FiledRun> runs;
    for (const RunOverview& run : session.runs()) {
        runs.push_back(
            {run, run.info.kind == RunKind::log ? nullptr : session.open_run(runs.size())});
    }
    return runs;
}

}  // namespace

std::vector<FiledRun> only(std::unique_ptr<RunSource> steps) {
    std::vector<FiledRun> runs(1);
    runs.front().overview.info = steps->info();
    runs.front().steps = std::move(steps);
    return runs;
}

std::vector<FiledRun> runs_in(const fs::path& path) {
    std::error_code ignored;
    if (!is_directory(path, ignored)) {
        return runs_in_file(path);
    }
    std::vector<std::unique_ptr<RunSource>> parts;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
        if (const fs::path& file = entry.path(); is_named_like_recording(file)) {
            auto runs = runs_in_file(file);
            if (runs.size() != 1 || !runs.front().steps) {
                throw Error(
                    file.string() +
                    " holds two runs; a folder is for one run's recordings, one from each node.");
            }
            parts.push_back(std::move(runs.front().steps));
        }
    }
    if (!parts.empty()) {
        return only(join_ranks(std::move(parts)));
    }
    if (is_log_folder(path)) {
        return logs_in(path);
    }
    if (is_checkpoint(path)) {
        return unread_checkpoint();
    }
    throw Error("The folder " + path.string() +
                " holds no recording, checkpoint, event file, metrics.csv or trainer_state.json.");
}

bool holds_checkpoint(const fs::path& path) {
    std::error_code ignored;
    if (!is_directory(path, ignored)) {
        return !is_journal(path) && !is_meant_as_session(path) && is_checkpoint(path);
    }
    // Keras and datasets write .h5 files too.
    const auto is_recording = [](const fs::path& file) {
        try {
            return is_named_like_recording(file) && runs_in_file(file).size() == 1;
        } catch (const Error&) {
            return false;
        }
    };
    return std::none_of(fs::directory_iterator(path, ignored), {}, is_recording) &&
           is_checkpoint(path);
}

}  // namespace twinrun

#include "core/launch/stored_runs.h"

#include "core/launch/pipeline.h"
#include "core/launch/workspace.h"
#include "core/session/session_reader.h"
#include "core/trace/journal_reader.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

std::vector<std::unique_ptr<RunSource>> runs_in_file(const fs::path& file) {
    std::vector<std::unique_ptr<RunSource>> runs;
    if (std::error_code ignored; fs::is_regular_file(file, ignored) && is_journal(file)) {
        runs.push_back(std::make_unique<JournalReader>(file));
        return runs;
    }
    const SessionReader session(file);
    for (std::size_t run = 0; run < session.runs().size(); ++run) {
        runs.push_back(session.open_run(run));
    }
    return runs;
}

/// A folder is one run, of which each recording in it holds some ranks.
std::vector<std::unique_ptr<RunSource>> runs_in(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
        return runs_in_file(path);
    }
    std::vector<std::unique_ptr<RunSource>> parts;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
        if (const fs::path& file = entry.path();
            file.extension() == ".h5" || file.extension() == ".journal") {
            auto runs = runs_in_file(file);
            if (runs.size() != 1) {
                throw Error(
                    file.string() +
                    " holds two runs; a folder is for one run's recordings, one from each node.");
            }
            parts.push_back(std::move(runs.front()));
        }
    }
    if (parts.empty()) {
        throw Error("The folder " + path.string() + " holds no recording.");
    }
    std::vector<std::unique_ptr<RunSource>> run;
    run.push_back(join_ranks(std::move(parts)));
    return run;
}

std::vector<std::unique_ptr<RunSource>> two_runs_in(const std::vector<fs::path>& files) {
    if (files.empty() || files.size() > 2) {
        throw Error("Give one file that holds two runs, or two files that hold one each.");
    }
    auto runs = runs_in(files.front());
    if (files.size() == 1) {
        if (runs.size() != 2) {
            throw Error(files.front().string() + " holds one run; name a second file to compare.");
        }
        return runs;
    }
    auto second = runs_in(files.back());
    if (runs.size() != 1 || second.size() != 1) {
        throw Error((runs.size() != 1 ? files.front() : files.back()).string() +
                    " holds two runs; name it alone, or compare files from `twinrun record`.");
    }
    if (equivalent(files.front(), files.back())) {
        throw Error("Both names are the file " + files.front().string() +
                    ", and a run always equals itself; name another recording.");
    }
    runs.push_back(std::move(second.front()));
    return runs;
}

}  // namespace

bool needs_comparing(const fs::path& path) {
    std::error_code ignored;
    return exists(path, ignored) && !is_workspace(path) && !is_meant_as_session(path);
}

Outcome compare_files(const CompareRequest& request, const Observer& observer) {
    const auto& [files, output, series] = request;
    const auto runs = two_runs_in(files);
    for (const fs::path& file : files) {
        if (std::error_code missing; files.size() == 2 && equivalent(file, output, missing)) {
            throw Error("The output would replace the recording " + file.string() +
                        "; choose another name.");
        }
    }
    return run_stored(runs, output, observer);
}

}  // namespace twinrun

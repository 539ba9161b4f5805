#include "core/store/recovery.h"

#include <sys/stat.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/process/launch_note.h"
#include "core/store/kept_files.h"
#include "core/store/saved_runs.h"
#include "core/store/workspace.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_reader.h"
#include "core/trace/ranks.h"
#include "core/view/session_browser.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> journals_of(const fs::path& folder, std::size_t run) {
    Journals all = find_journals(journal_in(folder, run));
    const auto is_unusable = [](const fs::path& path) {
        return !is_journal(path) || !JournalReader(path).has_started();
    };
    std::erase_if(all.ranks, is_unusable);
    std::erase_if(all.spares, is_unusable);
    all.spares.resize(std::min<std::size_t>(all.spares.size(), 1));
    return all.ranks.empty() ? all.spares : all.ranks;
}

/// A run that a dead launcher left behind. It never counts as completed, since nobody saw how its
/// program exited.
class LeftRun final : public RunSource {
public:
    LeftRun(const fs::path& folder, std::size_t run) : base_(journal_in(folder, run)) {
        std::vector<std::unique_ptr<RunSource>> parts;
        for (const fs::path& journal : journals_of(folder, run)) {
            parts.push_back(std::make_unique<JournalReader>(journal));
        }
        steps_ = join_ranks(std::move(parts));
    }

    RunInfo info() override { return with_launch_note(steps_->info(), base_); }
    std::optional<Step> next() override { return steps_->next(); }
    ResumePoints resume_points() override { return steps_->resume_points(); }

    RunEnd end() override {
        return {steps_->end().ending == Ending::completed ? Ending::stopped : Ending::failed,
                "Its recording was cut off, and recovered from what was left."};
    }

private:
    fs::path base_;
    std::unique_ptr<RunSource> steps_;
};

/// Compares the runs in a dead workspace, and saves the session unless `output` is empty.
Outcome read_left_runs(const fs::path& folder, const fs::path& output, const Observer& observer) {
    std::vector<std::unique_ptr<RunSource>> runs;
    for (const std::size_t run : {0, 1}) {
        if (!journals_of(folder, run).empty()) {
            runs.push_back(std::make_unique<LeftRun>(folder, run));
        }
    }
    return run_stored(runs, output, observer);
}

bool has_whole_step(const fs::path& folder) {
    return std::ranges::any_of(std::array{0, 1}, [&](std::size_t run) {
        return std::ranges::any_of(journals_of(folder, run), [](const fs::path& journal) {
            const std::optional<Step> first = JournalReader(journal).next();
            return first && !first->is_tail;
        });
    });
}

Outcome recover(LeftWorkspace& left, const fs::path& output, const fs::path& spare,
                const Observer& observer) {
    try {
        left.drop_draft();  // A draft is unusable, and its room on the disk may be needed.
        const fs::path whole = left.publish_finished(output);
        Outcome outcome = whole.empty() ? read_left_runs(left.folder(), output, observer)
                                        : Outcome{*SessionBrowser(whole).results(), whole};
        keep_files(left.folder(), outcome, false, observer);
        left.remove();
        observer.on_stage("Recovered an interrupted recording as " + outcome.session.string());
        return outcome;
    } catch (const Stopped&) {
        throw;
    } catch (const Error& error) {
        if (!has_whole_step(left.folder())) {
            throw;
        }
        observer.on_stage("An interrupted recording stays in " + left.folder().string() + ". " +
                          error.what());
        return read_left_runs(left.folder(), spare, observer);
    }
}

/// For a dead workspace without a whole step.
void clear(const LeftWorkspace& left, const Observer& observer) {
    if (const fs::path files = keep_files_without_session(left.folder(), left.output());
        !files.empty()) {
        observer.on_stage("What an interrupted run wrote is in " + files.string());
    }
    left.remove();
}

/// With no reason, its recording had no whole step.
Error nothing_to_open(const fs::path& path, const std::string& reason) {
    return Error(reason.empty()
                     ? "The recording of " + path.string() +
                           " was cut off before its first step, so there is nothing to open."
                     : reason + ", so there is nothing to open yet.");
}

/// A shared folder may hold other people's.
bool is_dead_and_ours(const LeftWorkspace& left) {
    struct stat status{};
    return left.owner() == OwnerState::gone && stat(left.folder().c_str(), &status) == 0 &&
           status.st_uid == geteuid();
}

void clear_scratch_workspaces() try {
    for (const fs::path& folder : workspaces_of(scratch_output())) {
        if (const LeftWorkspace left(folder); is_dead_and_ours(left)) {
            left.remove();
        }
    }
} catch (const fs::filesystem_error&) {  // NOLINT(bugprone-empty-catch): there is no such folder.
}

}  // namespace

void clear_leftovers(const fs::path& output, const Observer& observer) {
    clear_scratch_workspaces();
    if (output.empty()) {
        return;
    }
    std::error_code ignored;
    const fs::path folder = output.parent_path();
    for (const fs::path& entry :
         std::vector<fs::path>(fs::directory_iterator(folder / ".", ignored), {})) {
        if (!is_workspace(entry)) {
            continue;
        }
        LeftWorkspace left(folder / entry.filename());
        try {
            if (is_dead_and_ours(left) && holds_whole_steps(entry)) {
                const bool is_wanted = left.output().filename() == output.filename();
                recover(left, is_wanted ? free_name(output) : left.output(), {},
                        {.on_stage = observer.on_stage, .should_stop = observer.should_stop});
            } else if (is_dead_and_ours(left)) {
                clear(left, observer);
            }
        } catch (const Stopped&) {
            throw;
        } catch (const Error& error) {
            observer.on_stage(left.folder().string() + " was not cleared. " + error.what());
        }
    }
}

bool holds_whole_steps(const fs::path& folder) {
    return holds_finished_session(folder) || has_whole_step(folder);
}

Outcome open_or_recover(const fs::path& path, const fs::path& spare, const Observer& observer) {
    clear_scratch_workspaces();
    std::error_code ignored;
    const bool was_there = exists(path, ignored) && !is_workspace(path);
    std::optional<Outcome> recovered;
    std::string why_none;
    bool is_cut_off = false;
    for (const fs::path& folder : workspaces_of(path)) {
        LeftWorkspace left(folder);
        if (left.owner() == OwnerState::running) {
            why_none = left.output().string() + " is being recorded right now";
            if (was_there) {
                observer.on_stage(why_none + "; this is the earlier file");
            }
        } else if (left.owner() == OwnerState::unknown && folder != path &&
                   has_whole_step(folder)) {
            observer.on_stage(left.output().string() +
                              " was being recorded on another machine. If that job is over, "
                              "`twinrun report " +
                              quote_command({folder}) + "` saves its steps.");
            if (!was_there) {
                recovered = read_left_runs(folder, spare, observer);
            }
        } else if (left.owner() == OwnerState::unknown && folder != path) {
            why_none = left.output().string() + " was being recorded on another machine";
        } else if (holds_whole_steps(folder)) {
            recovered = recover(left, left.output(), was_there ? fs::path() : spare, observer);
        } else {
            clear(left, observer);
            is_cut_off = true;
        }
    }
    if (was_there || (!recovered && why_none.empty() && !is_cut_off)) {
        return {*SessionBrowser(path).results(), path};
    }
    if (recovered) {
        return std::move(*recovered);
    }
    throw nothing_to_open(path, why_none);
}

std::vector<fs::path> unrecovered_in(const fs::path& folder) {
    std::vector<fs::path> outputs;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (is_workspace(entry.path()) && LeftWorkspace(entry.path()).owner() == OwnerState::gone &&
            holds_whole_steps(entry.path())) {
            outputs.push_back(entry.path());
        }
    }
    return outputs;
}

}  // namespace twinrun

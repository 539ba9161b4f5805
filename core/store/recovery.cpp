#include "core/store/recovery.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/process/launch_note.h"
#include "core/store/pipeline.h"
#include "core/store/session_browser.h"
#include "core/store/workspace.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_reader.h"
#include "core/trace/ranks.h"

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
            return JournalReader(journal).next().has_value();
        });
    });
}

Outcome recover(LeftWorkspace& left, const fs::path& spare, const Observer& observer) {
    try {
        left.drop_draft();  // A draft is unusable, and its room on the disk may be needed.
        const fs::path whole = left.publish_finished();
        Outcome outcome = whole.empty() ? read_left_runs(left.folder(), left.output(), observer)
                                        : Outcome{*SessionBrowser(whole).results(), whole};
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

}  // namespace

bool holds_whole_steps(const fs::path& folder) {
    return holds_finished_session(folder) || has_whole_step(folder);
}

Outcome open_or_recover(const fs::path& path, const fs::path& spare, const Observer& observer) {
    std::error_code ignored;
    const bool was_there = exists(path, ignored) && !is_workspace(path);
    std::optional<Outcome> recovered;
    std::string why_none;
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
            recovered = recover(left, was_there ? fs::path() : spare, observer);
        } else if (why_none.empty()) {
            why_none = "The recording in " + folder.string() + " was cut off before its first step";
        }
    }
    if (!was_there && recovered) {
        return std::move(*recovered);
    }
    if (!was_there && !why_none.empty()) {
        throw Error(why_none + ", so there is nothing to open yet.");
    }
    return {*SessionBrowser(path).results(), path};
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

#include "core/store/running_recording.h"

#include <thread>

#include "core/base/collect.h"
#include "core/process/growing_journal.h"
#include "core/process/launch_note.h"
#include "core/store/workspace.h"
#include "core/trace/journal_names.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

/// A shared file system is asked no more often than this whether the recording goes on.
constexpr std::chrono::milliseconds between_looks{250};

bool is_running(const fs::path& workspace) {
    return is_workspace(workspace) && LeftWorkspace(workspace).owner() == OwnerState::running;
}

class RunningRecording final : public RunSource {
public:
    RunningRecording(fs::path workspace, Observer observer)
        : workspace_(std::move(workspace)), observer_(std::move(observer)) {
        const fs::path base = journal_in(workspace_, 0);
        std::vector<fs::path> journals;
        while (!has_all_ranks(journals = find_journals(base).ranks)) {
            std::this_thread::sleep_for(between_looks);
            if (is_over()) {
                throw Error("The recording in " + workspace_.string() +
                            " ended before its training could be followed; name its session.");
            }
        }
        steps_ = join_ranks(collect(journals, [this](const fs::path& journal) {
            return std::unique_ptr<RunSource>(
                std::make_unique<GrowingJournal>(journal, [this] { return is_over(); }));
        }));
        info_ = with_launch_note(steps_->info(), base);
    }

    RunInfo info() override { return info_; }
    std::optional<Step> next() override { return steps_->next(); }
    RunEnd end() override { return steps_->end(); }

private:
    bool is_over() {
        if (observer_.should_stop()) {
            throw Stopped();
        }
        if (const auto now = Clock::now(); !is_over_ && now >= next_look_) {
            is_over_ = !is_running(workspace_);
            next_look_ = now + between_looks;
        }
        return is_over_;
    }

    fs::path workspace_;
    Observer observer_;
    Clock::time_point next_look_;
    bool is_over_ = false;
    std::unique_ptr<RunSource> steps_;
    RunInfo info_;
};

}  // namespace

fs::path running_workspace_of(const fs::path& session) {
    if (std::error_code ignored; exists(session, ignored) && !is_workspace(session)) {
        return {};
    }
    std::vector<fs::path> workspaces = workspaces_of(session);
    std::erase_if(workspaces, std::not_fn(is_running));
    return workspaces.empty() ? fs::path() : workspaces.back();
}

std::unique_ptr<RunSource> follow_recording(const fs::path& workspace, const Observer& observer) {
    return std::make_unique<RunningRecording>(workspace, observer);
}

}  // namespace twinrun

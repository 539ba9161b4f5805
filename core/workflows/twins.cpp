#include "core/workflows/twins.h"

#include <algorithm>
#include <chrono>

#include "core/process/launch_note.h"
#include "core/process/live_run.h"
#include "core/store/pipeline.h"
#include "core/workflows/rounding.h"

namespace twinrun {
namespace {

std::int64_t nanoseconds_now() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// Runs that end together: once one fails, there is no point in its twin going on.
class Twins {
public:
    Twins(const RecordRequest& request, std::filesystem::path folder, Observer observer)
        : request_(&request),
          folder_(std::move(folder)),
          observer_(std::move(observer)),
          first_seed_(request.schedule_seed.value_or(fresh_schedule_seed())) {
        observer_.should_stop = [this, asked = observer_.should_stop] {
            return asked() || std::ranges::any_of(runs_, &LiveRun::has_failed);
        };
    }

    void start_next(std::array<std::int64_t, 2> twins_turn = {}) {
        const std::size_t run = runs_.size();
        ProbeSettings settings{
            .journal = journal_in(folder_, run),
            .kernels = request_->runs[run].kernels,
            .schedule_seed =
                run == 0 ? first_seed_ : request_->schedule_seed_b.value_or(first_seed_ + 1),
            .tensors = request_->tensors,
            .steps = request_->steps,
            .twins_turn = twins_turn,
            .sketched_steps = sketched_steps_of(*request_),
            .kept_op = request_->kept_ops[run],
            .keeps_files = request_->keeps_files};
        settings.levels = request_->levels;
        runs_.push_back(std::make_unique<LiveRun>(
            request_->runs[run], settings, run,
            RunObserver{std::bind_front(observer_.on_output, run), observer_.should_stop}));
        sources_.push_back(runs_.back().get());
    }

    void start_together() {
        while (runs_.size() < request_->runs.size()) {
            start_next();
        }
        wait_for_start();
    }

    /// Runs A to its end and rewinds it. Then starts B, unless A has failed or was stopped.
    void start_in_turn(const std::function<void(const Results&)>& on_progress) {
        const std::int64_t began = nanoseconds_now();
        start_next();
        const Results alone = run_pipeline(sources(), {}, on_progress);
        runs_.front()->rewind();
        if (alone.interrupted() || observer_.should_stop()) {
            return;
        }
        // Another command may well be meant to resume from run A's files.
        const bool is_repeat = request_->runs.front().command == request_->runs.back().command;
        start_next(is_repeat ? std::array{began, nanoseconds_now()}
                             : std::array<std::int64_t, 2>{});
        try {
            wait_for_start();
        } catch (const Stopped&) {
            sources_.pop_back();
        }
    }

    /// A run that refused to start explains more than its twin, which was stopped for it.
    void wait_for_start() {
        bool stopped = false;
        for (const auto& run : runs_) {
            try {
                run->info();
            } catch (const Stopped&) {
                stopped = true;
            }
        }
        if (stopped) {
            throw Stopped();
        }
    }

    [[nodiscard]] std::span<RunSource* const> sources() const { return sources_; }

private:
    const RecordRequest* request_;
    std::filesystem::path folder_;
    Observer observer_;
    std::uint64_t first_seed_;
    std::vector<std::unique_ptr<LiveRun>> runs_;
    std::vector<RunSource*> sources_;
};

void require_something_recorded(const Results& results) {
    if (std::ranges::any_of(results.runs, [](const RunOverview& run) {
            return run.steps > 0 || run.end.ending == Ending::completed;
        })) {
        return;
    }
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        if (const RunEnd& end = results.runs[run].end; end.ending == Ending::failed) {
            throw Error("Run " + run_label(run) + " failed in its first step. " + end.message);
        }
    }
    throw Stopped();
}

}  // namespace

Results record_draft(const RecordRequest& request, const Workspace& workspace,
                     const Observer& observer) {
    if (const std::string& notice = request.runs.front().notice; !notice.empty()) {
        observer.on_stage(notice);
    }
    Twins twins(request, workspace.folder(), observer);
    if (request.takes_turns && request.runs.size() == 2) {
        twins.start_in_turn(observer.on_progress);
    } else {
        twins.start_together();
    }
    Results results =
        run_pipeline(twins.sources(), workspace.draft(), observer.on_progress, request.stop_after);
    require_something_recorded(results);
    return results;
}

bool is_cut_short(const Results& results, const RecordRequest& request) {
    return results.interrupted() || results.runs.size() < request.runs.size();
}

}  // namespace twinrun

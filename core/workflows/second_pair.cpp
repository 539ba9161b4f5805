#include "core/workflows/second_pair.h"

#include "core/store/pipeline.h"
#include "core/workflows/twins.h"

namespace twinrun {
namespace {

Results record_quietly(const RecordRequest& request, const Workspace& workspace,
                       const Observer& observer) {
    Results results = record_draft(request, workspace, {.should_stop = observer.should_stop});
    for (const RunOverview& run : results.runs) {
        if (run.end.ending == Ending::failed) {
            throw Error("A run failed. " + run.end.message);
        }
    }
    if (is_cut_short(results, request)) {
        throw Stopped();
    }
    return results;
}

class RevisedRun final : public RunSource {
public:
    RevisedRun(std::unique_ptr<RunSource> steps, std::function<void(Step&)> revise)
        : steps_(std::move(steps)), revise_(std::move(revise)) {}

    RunInfo info() override { return steps_->info(); }
    RunEnd end() override { return steps_->end(); }

    std::optional<Step> next() override {
        auto step = steps_->next();
        if (step) {
            revise_(*step);
        }
        return step;
    }

private:
    std::unique_ptr<RunSource> steps_;
    std::function<void(Step&)> revise_;
};

}  // namespace

RecordRequest request_again(RecordRequest request, const Results& twins, StepIndex last_step) {
    request.runs.front().notice.clear();
    request.schedule_seed = twins.runs.front().info.schedule_seed;
    request.schedule_seed_b = twins.runs.back().info.schedule_seed;
    request.steps = request.steps > 0 ? std::min(request.steps, last_step + 1) : last_step + 1;
    request.levels = {Level::state};
    request.stop_after.reset();
    request.keeps_files = true;
    return request;
}

bool can_begin_again(const Results& twins) {
    return twins.report && twins.report->step_offset == 0 &&
           twins.report->find(Limit::inherited_file) == nullptr;
}

SecondPair::SecondPair(const RecordRequest& request, const Workspace& of_session,
                       const Observer& observer)
    : workspace(of_session.folder() / "again"),
      results(record_quietly(request, workspace, observer)),
      session(workspace.draft()) {}

std::string why_not_made(const Error& error) {
    return dynamic_cast<const Stopped*>(&error) != nullptr ? "The second pair of runs was stopped."
                                                           : error.what();
}

Results revise_session(const Workspace& workspace, const Observer& observer,
                       const std::function<void(std::size_t run, Step& step)>& revise) {
    const Workspace revision(workspace.folder() / "revision");
    const SessionReader session(workspace.finished_path());
    RevisedRun a(session.open_run(0), std::bind_front(revise, 0));
    RevisedRun b(session.open_run(1), std::bind_front(revise, 1));
    Results results = run_pipeline(std::array<RunSource*, 2>{&a, &b}, revision.draft(),
                                   [&](const Results& /*so_far*/) {
                                       if (observer.should_stop()) {
                                           throw Stopped();
                                       }
                                   });
    workspace.mark_finished(revision.draft());
    return results;
}

}  // namespace twinrun

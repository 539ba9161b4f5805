#include "core/workflows/revision.h"

#include "core/pipeline/pipeline.h"
#include "core/results/stored_json.h"
#include "core/session/session_reader.h"

namespace twinrun {
namespace {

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

Results revise_session(const Baseline& baseline,
                       const std::function<void(std::size_t run, Step& step)>& revise) {
    const Workspace& workspace = baseline.workspace;
    const Workspace revision(workspace.folder() / "revision");
    const SessionReader session(workspace.finished_path());
    RevisedRun a(session.open_run(0), std::bind_front(revise, 0));
    RevisedRun b(session.open_run(1), std::bind_front(revise, 1));
    const auto stored_outputs = [&](const Results& /*revised*/) {
        return report_from_json(session.comparison().report_json).outputs;
    };
    Results results =
        run_pipeline(std::array<RunSource*, 2>{&a, &b}, revision.draft(),
                     stopping_when_asked(baseline.observer), {.compare_outputs = stored_outputs});
    workspace.mark_finished(revision.draft());
    return results;
}

}  // namespace twinrun

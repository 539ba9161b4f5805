#include "core/trials/trial.h"

#include "core/pipeline/pipeline.h"
#include "core/private_files/call_filter.h"
#include "core/process/launch_note.h"
#include "core/session/session_reader.h"

namespace twinrun {
namespace {

void require_completed(const RunEnd& end) {
    if (end.ending == Ending::failed) {
        throw Error("A run failed. " + end.in_full());
    }
    if (end.ending == Ending::stopped) {
        throw Stopped();
    }
}

}  // namespace

Trial::Trial(const Baseline& baseline, Runs runs, const Variation& variation, Output output)
    : baseline_(&baseline),
      is_pair_(runs == Runs::all),
      folder_(baseline.workspace.folder() / "trial"),
      runs_(baseline, variation,
            {.runs = runs,
             .folder = folder_.folder(),
             .observer = output == Output::shown
                             ? baseline.observer
                             : Observer{.should_stop = baseline.observer.should_stop}}) {}

void Trial::finish() const {
    while (steps().next()) {
    }
    require_completed(steps().end());
}

Results Trial::compare(Session session) {
    const std::filesystem::path file = session == Session::saved ? folder_.draft() : "";
    if (!is_pair_) {
        const auto a = SessionReader(baseline_->workspace.finished_path()).open_run(0);
        Results results = run_pipeline(std::array{a.get(), &steps()}, file,
                                       stopping_when_asked(baseline_->observer));
        require_completed(results.runs.back().end);
        return results;
    }
    Results results = runs_.record(file);
    // A run that has failed says more than the other one, which was stopped because of it.
    for (const RunOverview& run : results.runs) {
        if (run.end.ending == Ending::failed) {
            require_completed(run.end);
        }
    }
    if (is_cut_short(results, baseline_->request)) {
        throw Stopped();
    }
    return results;
}

std::filesystem::path Trial::journal(std::size_t run) const {
    return journal_in(folder_.folder(), run);
}

Trial run_trial(const Baseline& baseline, Runs runs, const Variation& variation,
                Trial::Output output) {
    require_safe_trials(baseline.request);
    return {baseline, runs, variation, output};
}

void require_safe_trials(const RecordRequest& request) {
    if (request.runs.front().is_users_own && !why_no_supervisor().empty()) {
        throw Error(
            "twinrun makes no runs of its own here, since it cannot keep them from changing your "
            "files: " +
            why_no_supervisor() + ".");
    }
}

std::string failure_of(const std::function<void()>& work) try {
    work();
    return "";
} catch (const Stopped&) {
    throw;
} catch (const Error& error) {
    return error.what();
}

std::string why_not_made(const Error& error) {
    return dynamic_cast<const Stopped*>(&error) != nullptr ? "It was stopped." : error.what();
}

}  // namespace twinrun

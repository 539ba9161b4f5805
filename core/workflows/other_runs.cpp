#include "core/workflows/other_runs.h"

#include "core/report/plots.h"
#include "core/session/session_reader.h"
#include "core/store/pipeline.h"
#include "core/store/session_browser.h"
#include "core/workflows/follow_ups.h"
#include "core/workflows/rounding.h"
#include "core/workflows/side_run.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

bool has_diverged(const Results& results) {
    return results.report && results.report->verdict == Verdict::diverged;
}

Results against_run_a(const fs::path& session, RunSource& other, const fs::path& output,
                      const Observer& observer) {
    const auto a = SessionReader(session).open_run(0);
    const std::array sources{a.get(), &other};
    return run_pipeline(sources, output, [&](const Results& /*so_far*/) {
        if (observer.should_stop()) {
            throw Stopped();
        }
    });
}

OtherGrowth curve_of(OtherKind kind, std::string label, const Results& results) {
    return {kind, std::move(label), has_diverged(results), results.growth};
}

/// Returns the results of run A against the copy. With `may_replace_b`, a copy that diverges takes
/// run B's place in the finished session.
Results run_copy(const RecordRequest& request, std::uint64_t schedule_seed, bool may_replace_b,
                 const Workspace& workspace, const Observer& observer) {
    ProbeSettings settings{
        .kernels = request.runs.front().kernels,
        .schedule_seed = schedule_seed,
        .tensors = may_replace_b ? request.tensors : TensorSettings{TensorPolicy::none},
        .steps = request.steps,
        .sketched_steps = sketched_steps_of(request)};
    settings.levels = request.levels;
    SideRun copy(request.runs.front(), settings, workspace, observer);
    const fs::path candidate = may_replace_b ? copy.journal().parent_path() / "candidate" : "";
    Results pair = against_run_a(workspace.finished_path(), copy.steps(), candidate, observer);
    copy.finish();
    if (may_replace_b && has_diverged(pair)) {
        workspace.mark_finished(candidate);
    }
    return pair;
}

OtherGrowth compare_with_reference(const fs::path& file, const Workspace& workspace,
                                   const Observer& observer) {
    observer.on_stage("Comparing with the reference");
    const SessionReader reference(file);
    return curve_of(
        OtherKind::reference,
        file.filename().string() + (reference.runs().front().emulated ? " (emulated)" : ""),
        against_run_a(workspace.finished_path(), *reference.open_run(0), {}, observer));
}

OtherGrowth run_other_seed(const RunRequest& request, std::int64_t steps, Level level,
                           const Workspace& workspace, const Observer& observer) {
    observer.on_stage("Running with another seed, for scale");
    SideRun other(request,
                  {.kernels = request.kernels,
                   .schedule_seed = fresh_schedule_seed(),
                   .tensors = {TensorPolicy::none},
                   .steps = steps,
                   .levels = {level},
                   .keeps_files = true},
                  workspace, observer);
    const Results pair = against_run_a(workspace.finished_path(), other.steps(), {}, observer);
    other.finish();
    return curve_of(OtherKind::reference, "another seed", pair);
}

}  // namespace

void check_reference(const RecordRequest& request) {
    const fs::path& reference = request.reference;
    if (reference.empty()) {
        return;
    }
    if (std::error_code missing; equivalent(reference, request.output, missing)) {
        throw Error("The output would replace " + reference.string() + "; choose another name.");
    }
    if (SessionReader(reference).runs().front().info.kind != RunKind::recording) {
        throw Error(reference.string() + " holds no recording, and so cannot be the reference.");
    }
}

MoreRuns run_others(const RecordRequest& request, const Workspace& workspace, const Results& twins,
                    const Observer& observer) {
    MoreRuns more;
    try {
        for (std::int64_t number = 2; number < request.copies; ++number) {
            const std::string label = "copy " + std::to_string(number + 1);
            observer.on_stage("Running " + label + " of " + std::to_string(request.copies));
            const bool may_replace_b = !has_diverged(twins) && !more.diverged_pair;
            Results pair = run_copy(request, twins.runs.front().info.schedule_seed + number,
                                    may_replace_b, workspace, observer);
            const bool replaces_b = may_replace_b && has_diverged(pair);
            more.curves.push_back(curve_of(OtherKind::repeat, label, replaces_b ? twins : pair));
            if (replaces_b) {
                more.diverged_pair = std::move(pair);
            }
        }
        if (!request.reference.empty()) {
            more.curves.push_back(compare_with_reference(request.reference, workspace, observer));
        } else if (request.other_seed) {
            more.curves.push_back(run_other_seed(*request.other_seed, request.steps,
                                                 request.levels.level, workspace, observer));
        }
    } catch (const Stopped&) {
        more.trouble = "Stopped before all of the further runs were made.";
    } catch (const Error& error) {
        more.trouble = std::string("Not all of the further runs were made. ") + error.what();
    }
    return more;
}

bool can_weigh(const Results& results) {
    return has_diverged(results) && !results.fix && can_run_again({results.runs.front()}) &&
           has_series(results.growth, Series::loss);
}

fs::path weigh_session(const fs::path& session, const fs::path& output, const Observer& observer) {
    const Results twins = *SessionBrowser(session).results();
    const RecordRequest request = request_from({twins.runs.front()}, 3);
    return extend_session(session, output, observer, [&](const Workspace& workspace) {
        MoreRuns more = run_others(request, workspace, twins, observer);
        if (!more.trouble.empty() && !observer.should_stop()) {
            throw Error(more.trouble);
        }
        return FollowUps{.others = std::move(more.curves)};
    });
}

}  // namespace twinrun

#include "core/workflows/other_runs.h"

#include "core/pipeline/pipeline.h"
#include "core/session/session_reader.h"
#include "core/trials/trial.h"
#include "core/view/plots.h"
#include "core/view/session_browser.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

OtherGrowth growth_of(OtherKind kind, std::string label, const Results& results) {
    return {kind, std::move(label), results.has_verdict(Verdict::diverged), results.growth};
}

/// Returns the results of run A against the copy. With `may_replace_b`, a copy that diverges takes
/// run B's place in the finished session.
Results run_copy(const Baseline& baseline, std::uint64_t schedule_seed, bool may_replace_b) {
    Variation variation = as_requested(baseline.request);
    variation.schedule_seed = schedule_seed;
    if (!may_replace_b) {
        variation.record.tensors = {TensorPolicy::none};
    }
    Trial copy = run_trial(baseline, Runs::a, variation);
    Results pair = copy.compare(may_replace_b ? Trial::Session::saved : Trial::Session::not_saved);
    if (may_replace_b && pair.has_verdict(Verdict::diverged)) {
        baseline.workspace.mark_finished(copy.session());
    }
    return pair;
}

OtherGrowth compare_with_reference(const Baseline& baseline) {
    baseline.observer.on_stage("Comparing with the reference");
    const fs::path& file = baseline.request.reference;
    const SessionReader reference(file);
    const auto a = SessionReader(baseline.workspace.finished_path()).open_run(0);
    const auto other = reference.open_run(0);
    return growth_of(
        OtherKind::reference,
        file.filename().string() + (reference.runs().front().emulated ? " (emulated)" : ""),
        run_pipeline(std::array{a.get(), other.get()}, {}, stopping_when_asked(baseline.observer)));
}

OtherGrowth run_other_seed(const Baseline& baseline) {
    baseline.observer.on_stage("Running with another seed, for scale");
    Variation variation;
    variation.has_other_seed = true;
    variation.schedule_seed = fresh_schedule_seed();
    variation.record.levels.level = baseline.request.levels.level;
    Trial other = run_trial(baseline, Runs::a, variation);
    return growth_of(OtherKind::reference, "another seed",
                     other.compare(Trial::Session::not_saved));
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

OtherTrials run_others(const Baseline& baseline, const Results& compared) {
    const RecordRequest& request = baseline.request;
    OtherTrials more;
    try {
        for (std::int64_t number = 2; number < request.copies; ++number) {
            const std::string label = "copy " + std::to_string(number + 1);
            baseline.observer.on_stage("Running " + label + " of " +
                                       std::to_string(request.copies));
            const bool may_replace_b =
                !compared.has_verdict(Verdict::diverged) && !more.diverged_pair;
            Results pair = run_copy(baseline, compared.runs.front().info.schedule_seed + number,
                                    may_replace_b);
            const bool replaces_b = may_replace_b && pair.has_verdict(Verdict::diverged);
            more.curves.push_back(
                growth_of(OtherKind::repeat, label, replaces_b ? compared : pair));
            if (replaces_b) {
                more.diverged_pair = std::move(pair);
            }
        }
        if (!request.reference.empty()) {
            more.curves.push_back(compare_with_reference(baseline));
        } else if (request.copies > 2) {
            more.curves.push_back(run_other_seed(baseline));
        }
    } catch (const Stopped&) {
        more.trouble = "Stopped before all of the further runs were made.";
    } catch (const Error& error) {
        more.trouble = std::string("Not all of the further runs were made. ") + error.what();
    }
    return more;
}

bool can_weigh(const Results& results) {
    return results.has_verdict(Verdict::diverged) && !results.trials.fix &&
           can_run_again({results.runs.front()}) && has_series(results.growth, Series::loss);
}

fs::path weigh_session(const fs::path& session, const fs::path& output, const SecretValues& secrets,
                       const Observer& observer) {
    const Results compared = *SessionBrowser(session).results();
    const RecordRequest request = request_from({compared.runs.front()}, secrets, 3);
    return extend_session(session, output, observer, [&](const Workspace& workspace) {
        OtherTrials more = run_others(Baseline(request, workspace, observer), compared);
        if (!more.trouble.empty() && !observer.should_stop()) {
            throw Error(more.trouble);
        }
        return TrialResults{.others = std::move(more.curves)};
    });
}

}  // namespace twinrun

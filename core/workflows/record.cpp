#include "core/workflows/record.h"

#include "core/private_files/call_filter.h"
#include "core/store/kept_files.h"
#include "core/store/recovery.h"
#include "core/trials/run_group.h"
#include "core/workflows/explain.h"
#include "core/workflows/origin_values.h"
#include "core/workflows/other_runs.h"
#include "core/workflows/rounding.h"
#include "core/workflows/thinning.h"
#include "core/workflows/zoom.h"

namespace twinrun {
namespace {

/// One whole run of the user's command is their job, and not a diagnosis. Experiments write
/// nothing.
bool writes_real_files(const RecordRequest& request) {
    return request.is_in_place || !request.runs.front().is_users_own ||
           (request.runs.size() == 1 && request.steps == 0);
}

Results record_first_pair(Baseline& baseline) {
    const RecordRequest& request = baseline.request;
    const Writes writes = writes_real_files(request) ? Writes::real : Writes::kept;
    if (const std::string& notice = request.runs.front().notice; !notice.empty()) {
        baseline.observer.on_stage(notice);
    }
    if (writes == Writes::kept && !why_no_supervisor().empty()) {
        baseline.observer.on_stage(
            "twinrun can keep only writes through the C library private here, since " +
            why_no_supervisor() +
            ". So it makes no runs of its own. If saving fails, as it does with safetensors, run "
            "with --in-place in a copy of your folder");
    }
    if (writes == Writes::kept) {
        prepare_to_keep_files(baseline.workspace.folder(), baseline.schedule_seeds.front());
    }
    const RunGroup runs(baseline, as_requested(request),
                        {Runs::all, writes, baseline.workspace.folder(), baseline.observer});
    baseline.files_before_b = runs.files_before_b();
    return runs.record(baseline.workspace.draft());
}

Outcome make_trials(Baseline& baseline, Results compared) {
    RecordRequest& request = baseline.request;
    baseline.workspace.mark_finished(baseline.workspace.draft());
    OtherTrials more = run_others(baseline, compared);
    if (more.diverged_pair) {  // A copy of run A has taken run B's place.
        request.runs[1] = request.runs[0];
        request.b_sees_what_a_wrote = false;
        baseline.follow(*more.diverged_pair);
    }
    Results pair = std::move(more.diverged_pair).value_or(std::move(compared));
    TrialResults found{.others = std::move(more.curves)};
    if (request.zooms && !request.allows_rounding) {
        zoom_in(baseline, pair, found);
        keep_origin_values(baseline, pair, found);
    }
    if (request.explains && pair.first_difference() != nullptr) {
        TrialResults explained = explain(baseline, baseline.workspace.finished_path());
        found.explanation = std::move(explained.explanation);
        found.replayed_inputs = std::move(explained.replayed_inputs);
    }
    pair.trials = std::move(found);
    try {
        if (request.allows_rounding) {
            pair.take(judge_with_controls(baseline, pair));
        }
    } catch (const Stopped&) {
        pair.take({.undecided = Undecided::incomplete_runs});
    }
    try {
        thin_out_forward_passes(baseline, pair);
    } catch (const Stopped&) {
        baseline.observer.on_stage("Keeping all of the stored tensors");
    }
    save_trials(baseline.workspace, pair);
    return {.results = std::move(pair), .trouble = more.trouble};
}

}  // namespace

Outcome record(const RecordRequest& request, const Observer& observer) {
    check_reference(request);
    if (!writes_real_files(request)) {
        require_room_for_files(request.output);
    }
    clear_leftovers(request.output, observer);
    Workspace workspace(request.output);
    return keeping_steps_on_failure(workspace, [&] {
        Baseline baseline(request, workspace, observer);
        Results compared = record_first_pair(baseline);
        const bool was_cut_short = is_cut_short(compared, request);
        Outcome outcome = compared.report && !was_cut_short
                              ? make_trials(baseline, std::move(compared))
                              : Outcome{std::move(compared)};
        const bool replaces_files = !was_cut_short && !folder_of_files(request.output).empty();
        outcome.session = workspace.publish(was_cut_short);
        keep_files(workspace.folder(), outcome, replaces_files, observer);
        return outcome;
    });
}

}  // namespace twinrun

#include "core/workflows/record.h"

#include "core/workflows/explain.h"
#include "core/workflows/origin_values.h"
#include "core/workflows/other_runs.h"
#include "core/workflows/rounding.h"
#include "core/workflows/twins.h"
#include "core/workflows/zoom.h"

namespace twinrun {
namespace {

Outcome follow_up(RecordRequest request, const Workspace& workspace, Results twins,
                  const Observer& observer) {
    workspace.mark_finished(workspace.draft());
    MoreRuns more = run_others(request, workspace, twins, observer);
    if (more.diverged_pair) {
        request.runs[1] = request.runs[0];  // A copy of run A has taken run B's place.
    }
    Results pair = std::move(more.diverged_pair).value_or(std::move(twins));
    FollowUps found{.others = std::move(more.curves)};
    if (request.zooms && !request.allows_rounding) {
        zoom_in(request, workspace, pair, found, observer);
        keep_origin_values(request, workspace, pair, found, observer);
    }
    if (request.explains && pair.first_difference() != nullptr) {
        FollowUps explained = explain(workspace, request, observer);
        found.explanation = std::move(explained.explanation);
        found.replayed_inputs = std::move(explained.replayed_inputs);
    }
    try {
        if (request.allows_rounding) {
            found.rounding = judge_with_controls(request, workspace, pair, observer);
        }
    } catch (const Stopped&) {
        found.rounding = RoundingReport{.undecided = Undecided::incomplete_runs};
    }
    return {.results = save_follow_ups(workspace, std::move(pair), std::move(found)),
            .trouble = more.trouble};
}

}  // namespace

Outcome record(const RecordRequest& request, const Observer& observer) {
    check_reference(request);
    Workspace workspace(request.output);
    return keeping_steps_on_failure(workspace, [&] {
        Results twins = record_draft(request, workspace, observer);
        const bool was_cut_short = is_cut_short(twins, request);
        Outcome outcome = twins.report && !was_cut_short
                              ? follow_up(request, workspace, std::move(twins), observer)
                              : Outcome{std::move(twins)};
        outcome.session = workspace.publish(was_cut_short);
        return outcome;
    });
}

}  // namespace twinrun

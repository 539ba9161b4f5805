#include "core/workflows/record.h"

#include "core/base/text.h"
#include "core/store/recovery.h"
#include "core/workflows/explain.h"
#include "core/workflows/other_runs.h"
#include "core/workflows/twins.h"

namespace twinrun {
namespace {

/// Returns what is missing, if anything is. Nothing here can cost the twins' session.
std::string follow_up(const RecordRequest& request, const Workspace& workspace, Results& results,
                      const Observer& observer) try {
    const std::uint64_t seed_of_b = results.runs[1].info.schedule_seed;
    std::string trouble = run_others(request, workspace, results, observer);
    RecordRequest pair = request;
    if (results.runs[1].info.schedule_seed != seed_of_b) {
        pair.runs[1] = pair.runs[0];  // A copy of run A has taken its place.
    }
    if (request.explains && results.first_difference() != nullptr) {
        results.explanation = explain(workspace.whole(), workspace, pair, observer);
    }
    return trouble;
} catch (const Error& error) {
    return std::string("Only the twins are saved. ") + error.what();
}

/// If the work fails while the workspace holds steps, that is kept.
Outcome saying_what_is_kept(Workspace& workspace, const std::function<Outcome()>& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        if (!holds_whole_steps(workspace.folder())) {
            throw;
        }
        workspace.keep();
        std::error_code ignored;
        remove(workspace.draft(), ignored);
        throw Error(std::string(error.what()) + "\nThe steps so far are kept; `twinrun report " +
                    quote_command({workspace.folder()}) + "` recovers them.");
    }
}

}  // namespace

Outcome record(const RecordRequest& request, const Observer& observer) {
    check_reference(request);
    Workspace workspace(request.output);
    return saying_what_is_kept(workspace, [&] {
        Outcome outcome{record_draft(request, workspace, observer)};
        const bool was_cut_short = is_cut_short(outcome.results, request);
        if (outcome.results.report && !was_cut_short) {
            workspace.settle(workspace.draft());
            outcome.trouble = follow_up(request, workspace, outcome.results, observer);
        }
        outcome.session = workspace.publish(was_cut_short);
        return outcome;
    });
}

}  // namespace twinrun

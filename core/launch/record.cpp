#include "core/launch/record.h"

#include "core/launch/explain.h"
#include "core/launch/other_runs.h"
#include "core/launch/twins.h"

namespace twinrun {

Outcome record(const RecordRequest& request, const Observer& observer) {
    if (!request.reference.empty()) {
        check_reference(request.reference);
    }
    Workspace workspace(request.output);
    return saying_what_is_kept(workspace, [&] {
        Outcome outcome{record_draft(request, workspace, observer)};
        Results& results = outcome.results;
        const bool was_cut_short = is_cut_short(results, request);
        if (results.report && !was_cut_short) {
            const std::uint64_t seed_of_b = results.runs[1].info.schedule_seed;
            outcome.trouble = run_others(request, workspace, results, observer);
            std::vector<RunRequest> runs = request.runs;
            if (results.runs[1].info.schedule_seed != seed_of_b) {
                runs[1] = runs[0];  // A copy of run A has taken its place.
            }
            if (request.explains && results.first_difference() != nullptr) {
                results.explanation = explain_draft(workspace, runs, observer);
            }
        }
        outcome.session = workspace.publish(was_cut_short);
        return outcome;
    });
}

}  // namespace twinrun

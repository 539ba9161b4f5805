#include "core/workflows/record.h"

#include "core/private_files/call_filter.h"
#include "core/report/answer.h"
#include "core/results/masking.h"
#include "core/store/kept_files.h"
#include "core/store/recovery.h"
#include "core/trials/run_group.h"
#include "core/workflows/cause_search.h"
#include "core/workflows/explain.h"
#include "core/workflows/other_runs.h"
#include "core/workflows/rounding.h"
#include "core/workflows/thinning.h"
#include "core/workflows/zoom.h"

namespace twinrun {
namespace {

using Seconds = std::chrono::duration<double>;

/// With the first pair, a cause is tested within six starts of the program.
constexpr int trials_for_a_cause = 4;
constexpr std::chrono::minutes time_for_trials{5};

struct FirstPair {
    Results results;
    std::optional<PartedPair> left_behind;  ///< If both runs have completed.
    Seconds time{};
};

/// One whole run of the user's command is their job, and not a diagnosis. Experiments write
/// nothing.
bool writes_real_files(const RecordRequest& request) {
    return request.is_in_place || !request.runs.front().is_users_own ||
           (request.runs.size() == 1 && request.steps == 0);
}

FirstPair record_first_pair(Baseline& baseline) {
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
    const auto began = std::chrono::steady_clock::now();
    const RunGroup runs(baseline, as_requested(request),
                        {Runs::all, writes, baseline.workspace.folder(), baseline.observer});
    baseline.files_before_b = runs.files_before_b();
    FirstPair first{runs.record(baseline.workspace.draft())};
    first.time = std::chrono::steady_clock::now() - began;
    if (first.results.report && !is_cut_short(first.results, request)) {
        first.left_behind.emplace(runs, first.results, Variation());
    }
    return first;
}

/// Returns the values at the origin, if the trials have captured them.
std::optional<std::array<Capture, 2>> test_cause(const Baseline& baseline, const PartedPair& pair,
                                                 Seconds time_of_pair, const Results& compared,
                                                 TrialResults& found) {
    if (!may_come_from_an_input(baseline, compared)) {
        return std::nullopt;
    }
    const Finding& origin = *compared.first_difference();
    const double share_of_steps = static_cast<double>(origin.step + 1) /
                                  static_cast<double>(std::max(compared.steps(), origin.step + 1));
    if (time_of_pair / 2 * share_of_steps * trials_for_a_cause > time_for_trials) {
        found.cause_search = {.outcome = SearchOutcome::too_long, .finding = origin};
        return std::nullopt;
    }
    baseline.observer.on_stage(answer_for(compared).headline);
    SearchResult result =
        search_for_cause(baseline, pair, compared, baseline.workspace.finished_path(),
                         {record_for_values(baseline, compared), trials_for_a_cause,
                          std::chrono::steady_clock::now() + time_for_trials});
    found.cause_search = std::move(result.search);
    return std::move(result.captures);
}

Outcome make_trials(Baseline& baseline, Results compared, const PartedPair& left_behind,
                    Seconds time_of_pair) {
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
        keep_origin_values(baseline, pair, found,
                           test_cause(baseline, left_behind, time_of_pair, pair, found));
    }
    if (request.explains && pair.first_difference() != nullptr) {
        TrialResults explained = explain(baseline, baseline.workspace.finished_path());
        found.explanation = std::move(explained.explanation);
        found.replayed_inputs = std::move(explained.replayed_inputs);
    }
    pair.trials = std::move(found);
    try {
        if (request.allows_rounding) {
            pair.take(judge_with_trials(baseline, pair));
        }
    } catch (const Stopped&) {
        pair.take({.undecided = Undecided::incomplete_runs});
    }
    try {
        thin_out_forward_passes(baseline, pair);
    } catch (const Stopped&) {
        baseline.observer.on_stage("Keeping all of the stored tensors");
    }
    pair.adopt_cause_search();
    mask_secrets_in(pair);  // Trials bring source lines and values of their own.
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
        auto [compared, left_behind, time] = record_first_pair(baseline);
        const bool was_cut_short = is_cut_short(compared, request);
        Outcome outcome = left_behind
                              ? make_trials(baseline, std::move(compared), *left_behind, time)
                              : Outcome{std::move(compared)};
        const bool replaces_files = !was_cut_short && !folder_of_files(request.output).empty();
        outcome.session = workspace.publish(was_cut_short);
        keep_files(workspace.folder(), outcome, replaces_files, observer);
        return outcome;
    });
}

}  // namespace twinrun

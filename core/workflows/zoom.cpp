#include "core/workflows/zoom.h"

#include "core/session/session_reader.h"
#include "core/trace/levels.h"
#include "core/trials/trial.h"
#include "core/workflows/revision.h"

namespace twinrun {
namespace {

/// A race is followed for no more steps than this, which take about a gigabyte for a ResNet-18.
constexpr StepIndex most_steps_followed = 10'000;

bool parts_at_an_op(const Results& pair) {
    return pair.first_difference() != nullptr && pair.first_difference()->level == Level::ops;
}

/// A difference may wait a long time to show if it is born in the set-up, or in a generator that is
/// seldom drawn from. So those steps get their ops too.
std::vector<StepRange> likely_steps(const Results& compared, StepRange around) {
    std::vector<StepRange> steps{{0, 0}, around};
    if (const auto parting = compared.recordings()->generators_part_at) {
        steps.push_back({*parting - 1, *parting});
    }
    return steps;
}

bool have_the_same_values(Step first, Step second) {
    const Level level =
        std::min({first.level, second.level,
                  is_brief(first) || is_brief(second) ? Level::layers : Level::ops});
    coarsen(first, level);
    coarsen(second, level);
    const auto hash_of = [](const LayerRecord& layer) { return layer.operand.hash; };
    return first.is_tail == second.is_tail &&
           std::ranges::is_permutation(first.layers, second.layers, {}, hash_of, hash_of) &&
           std::ranges::equal(first.ops, second.ops, {}, call_of, call_of);
}

bool repeats_the_first_pair(const SessionReader& second, const SessionReader& first) {
    for (const std::size_t run : {0, 1}) {
        for (const auto steps = second.open_run(run); auto step = steps->next();) {
            auto own = first.step(run, step->index);
            if (own && !step->is_cut_short &&
                !have_the_same_values(std::move(*own), std::move(*step))) {
                return false;
            }
        }
    }
    return true;
}

ZoomOutcome adopt(const Baseline& baseline, const Trial& trial, Results closer, Results& compared,
                  TrialResults& found) {
    const SessionReader second(trial.session());
    if (!repeats_the_first_pair(second, SessionReader(baseline.workspace.finished_path()))) {
        baseline.workspace.mark_finished(trial.session());
        found.others.push_back(
            {OtherKind::first_pair, "first pair", true, std::move(compared.growth)});
        compared = std::move(closer);
        return ZoomOutcome::other_runs;
    }
    compared = revise_session(baseline, [&](std::size_t run, Step& step) {
        if (auto finer = second.step(run, step.index);
            finer && finer->is_tail == step.is_tail &&
            (finer->level > step.level || (is_brief(step) && !is_brief(*finer)))) {
            step = std::move(*finer);
        }
    });
    return ZoomOutcome::same_runs;
}

}  // namespace

void zoom_in(const Baseline& baseline, Results& compared, TrialResults& found) {
    const RecordRequest& request = baseline.request;
    const Finding* const origin = compared.first_difference();
    if (origin == nullptr || origin->level == Level::ops || !can_begin_again(compared)) {
        return;
    }
    Zoom& zoom =
        found.zoom.emplace(Zoom{.from_level = origin->level, .first_parted_at = origin->step});
    const auto try_with = [&](const std::vector<StepRange>& op_steps, StepRange shown) {
        baseline.observer.on_stage("Running both again, with every op of steps " +
                                   std::to_string(shown.first) + " to " +
                                   std::to_string(shown.last));
        Variation variation{.last_step = shown.last};
        variation.record.levels = {.level = request.levels.level, .op_steps = op_steps};
        if (zoom.outcome == ZoomOutcome::hid) {
            variation.record.stop_after = steps_around_a_difference;
        }
        Trial trial = run_trial(baseline, Runs::all, variation);
        Results closer = trial.compare(Trial::Session::saved);
        zoom.last_step = closer.steps() - 1;
        zoom.outcome = parts_at_an_op(closer)
                           ? adopt(baseline, trial, std::move(closer), compared, found)
                           : ZoomOutcome::hid;
    };
    try {
        const StepRange around = steps_to_zoom_into(*origin);
        try_with(likely_steps(compared, around), around);
        // A race strikes at another step each time. Four times as far is nearly always far enough.
        if (zoom.outcome == ZoomOutcome::hid && around.last < most_steps_followed) {
            const StepRange all{
                0, std::min({4 * around.last + 20, most_steps_followed,
                             request.stop_after ? most_steps_followed : compared.steps()})};
            try_with({all}, all);
        }
    } catch (const Error& error) {
        zoom.outcome = ZoomOutcome::not_made;
        zoom.why_not = why_not_made(error);
    }
}

}  // namespace twinrun

#include "core/workflows/controls.h"

#include "core/analysis/rounding/judge.h"
#include "core/trials/trial.h"

namespace twinrun {
namespace {

Control make_control(const Baseline& baseline, const RunOverview& own, Side side, RunSource& steps,
                     Variation variation) {
    constexpr StepRange only_read_outs{0, -1};
    variation.record.sketched_steps = only_read_outs;
    if (!own.losses.empty()) {
        variation.last_step = own.steps - 1;  // It ends before the program can publish its model.
    }
    const Trial control = run_trial(baseline, only_run(static_cast<std::size_t>(side)), variation);
    Control measured = measure_control(side, steps, control.steps());
    if (baseline.observer.should_stop()) {
        throw Stopped();
    }
    if (measured.steps.empty() && !measured.is_wild) {
        control.finish();  // Throws the reason.
    }
    return measured;
}

}  // namespace

std::vector<Control> make_controls(const Baseline& baseline, const Results& compared,
                                   const RunOpener& open, int count, bool widens) {
    const auto coarser =
        coarser_run(open(0).next().value_or(Step()), open(1).next().value_or(Step()));
    std::vector<Control> controls;
    for (std::size_t number = 2 - std::clamp(count, 0, 2); number < 2; ++number) {
        const Side side = coarser.value_or(side_of(number));
        const auto run = static_cast<std::size_t>(side);
        baseline.observer.on_stage("A control: run " + name_of(side) +
                                   " again, with each result moved by an ULP");
        if (const std::string why_not = failure_of([&] {
                controls.push_back(make_control(baseline, compared.runs[run], side, open(run),
                                                {.control_seed = number + 1, .widens = widens}));
            });
            !why_not.empty()) {
            baseline.observer.on_stage("That control run failed. " + why_not);
        }
    }
    return controls;
}

}  // namespace twinrun

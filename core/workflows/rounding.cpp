#include "core/workflows/rounding.h"

#include "core/analysis/rounding/final_checks.h"
#include "core/analysis/rounding/judge.h"
#include "core/session/session_reader.h"
#include "core/trials/trial.h"

namespace twinrun {
namespace {

/// The answer that the comparison of bits gives by itself, if it gives one.
std::optional<RoundingReport> without_floors(const Report& report) {
    if (report.verdict == Verdict::diverged) {
        return std::nullopt;
    }
    if (report.verdict == Verdict::inconclusive) {
        const bool has_compared =
            report.recordings() != nullptr && report.recordings()->tensors_compared > 0;
        return RoundingReport{.undecided = has_compared || report.interrupted
                                               ? Undecided::incomplete_runs
                                               : Undecided::nothing_paired};
    }
    return RoundingReport{.within = true,
                          .resolution = 0,
                          .floor_from = FloorSource::equal_bits,
                          .steps_compared = report.steps_compared,
                          .steps_with_power = report.steps_compared};
}

JudgedRuns judge_runs(RunSource& a, RunSource& b, std::span<const Control> controls,
                      const Results& compared, const Observer& observer) {
    const Report report = compared.report.value_or(Report());
    JudgedRuns judged = judge_rounding(a, b, controls, report.step_offset, [&] {
        if (observer.should_stop()) {
            throw Stopped();
        }
    });
    const auto nonfinite = compared.first_nonfinite();
    const RunOverview& of_a = compared.runs[0];
    const RunOverview& of_b = compared.runs[1];
    // Without training, a step is one forward, and two versions may batch those in any way.
    apply_final_checks(
        {.bits = report,
         .lone_nonfinite = nonfinite && nonfinite->evidence.only_in ? nonfinite : std::nullopt,
         .end_together = of_a.losses.empty() || of_a.steps == of_b.steps + report.step_offset,
         .have_one_command = of_a.info.command == of_b.info.command},
        judged.rounding);
    return judged;
}

Control make_control(const Baseline& baseline, const SessionReader& session, Side side,
                     std::uint64_t seed) {
    constexpr StepRange only_read_outs{0, -1};
    const auto run = static_cast<std::size_t>(side);
    const RunOverview& own = session.runs()[run];
    Variation variation{.control_seed = seed, .record = {.sketched_steps = only_read_outs}};
    if (!own.losses.empty()) {
        variation.last_step = own.steps - 1;  // It ends before the program can publish its model.
    }
    const Trial control = run_trial(baseline, only_run(run), variation);
    Control measured = measure_control(side, *session.open_run(run), control.steps());
    if (baseline.observer.should_stop()) {
        throw Stopped();
    }
    if (measured.steps.empty() && !measured.is_wild) {
        control.finish();  // Throws the reason.
    }
    return measured;
}

/// One control for each run. Where one run's type is coarser, its floor is the one that counts, and
/// it gets both.
std::vector<Control> make_controls(const Baseline& baseline, const SessionReader& session) {
    const auto coarser =
        coarser_run(session.step(0, 0).value_or(Step()), session.step(1, 0).value_or(Step()));
    std::vector<Control> controls;
    for (const std::size_t number : {0, 1}) {
        const Side side = coarser.value_or(side_of(number));
        baseline.observer.on_stage("Control run " + std::to_string(number + 1) + " of 2: run " +
                                   name_of(side) + " again, with each result moved by an ULP");
        try {
            controls.push_back(make_control(baseline, session, side, number + 1));
        } catch (const Stopped&) {
            throw;
        } catch (const Error& error) {
            baseline.observer.on_stage(std::string("That control run failed. ") + error.what());
        }
    }
    return controls;
}

/// Empty if the run does not get that far again.
std::optional<Step> with_op_sketches(const Baseline& baseline, Runs run, StepIndex wanted) {
    const Trial again =
        run_trial(baseline, run,
                  {.record = {.sketched_steps = StepRange{wanted, wanted}}, .last_step = wanted});
    auto step = again.steps().next();
    while (step && step->index < wanted) {
        step = again.steps().next();
    }
    return step;
}

}  // namespace

RoundingReport judge_with_controls(const Baseline& baseline, const Results& compared) {
    const Observer& observer = baseline.observer;
    const Report report = compared.report.value_or(Report());
    if (auto plain = without_floors(report)) {
        return *plain;
    }
    const SessionReader session(baseline.workspace.finished_path());
    const std::vector<Control> controls = make_controls(baseline, session);
    auto [rounding, clues] =
        judge_runs(*session.open_run(0), *session.open_run(1), controls, compared, observer);
    if (clues && rounding.first_beyond &&
        !first_sketched_steps.contains(rounding.first_beyond->step)) {
        const StepIndex step = rounding.first_beyond->step;
        observer.on_stage("Recording step " + std::to_string(step) +
                          " again, with a sketch of every op");
        try {
            auto a = with_op_sketches(baseline, Runs::a, step);
            auto b =
                a ? with_op_sketches(baseline, Runs::b, step - report.step_offset) : std::nullopt;
            if (a && b) {
                narrow(*clues, {std::move(*a), std::move(*b)}, *rounding.first_beyond);
            }
        } catch (const Error& error) {
            // The finding stands, with the op that the first recordings suggest.
            observer.on_stage(std::string("That step was not recorded again. ") + error.what());
        }
    }
    return std::move(rounding);
}

RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Results& compared,
                                 const Observer& observer) {
    auto plain = without_floors(compared.report.value_or(Report()));
    return plain ? std::move(*plain) : judge_runs(a, b, {}, compared, observer).rounding;
}

}  // namespace twinrun

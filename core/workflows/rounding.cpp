#include "core/workflows/rounding.h"

#include "core/analysis/rounding/judge.h"
#include "core/session/session_reader.h"
#include "core/workflows/side_run.h"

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
                      const Report& report, const Observer& observer) {
    return judge_rounding(a, b, controls, report.step_offset, [&] {
        if (observer.should_stop()) {
            throw Stopped();
        }
    });
}

class Reruns {
public:
    Reruns(const RecordRequest& request, const Workspace& workspace, const SessionReader& session,
           const Observer& observer)
        : request_(&request), workspace_(&workspace), session_(&session), observer_(&observer) {}

    /// One control for each run. Where one run's type is coarser, its floor is the one that counts,
    /// and it gets both.
    [[nodiscard]] std::vector<Control> make_controls() const {
        const auto coarser = coarser_run(session_->step(0, 0).value_or(Step()),
                                         session_->step(1, 0).value_or(Step()));
        std::vector<Control> controls;
        for (const std::size_t number : {0, 1}) {
            const Side side = coarser.value_or(side_of(number));
            observer_->on_stage("Control run " + std::to_string(number + 1) + " of 2: run " +
                                name_of(side) + " again, with each result moved by an ULP");
            try {
                controls.push_back(make_control(side, number + 1));
            } catch (const Stopped&) {
                throw;
            } catch (const Error& error) {
                observer_->on_stage(std::string("That control run failed. ") + error.what());
            }
        }
        return controls;
    }

    /// Empty if the run does not get that far again.
    [[nodiscard]] std::optional<Step> with_op_sketches(std::size_t run, StepIndex wanted) const {
        ProbeSettings settings = settings_for(run);
        settings.sketched_steps = {wanted, wanted};
        settings.steps = wanted + 1;
        SideRun again(request_->runs[run], settings, *workspace_, *observer_);
        again.steps().info();
        auto step = again.steps().next();
        while (step && step->index < wanted) {
            step = again.steps().next();
        }
        return step;
    }

private:
    [[nodiscard]] ProbeSettings settings_for(std::size_t run) const {
        return {.kernels = request_->runs[run].kernels,
                .schedule_seed = session_->runs()[run].info.schedule_seed,
                .tensors = {TensorPolicy::none},
                .steps = request_->steps,
                .sketched_steps = StepRange{0, -1},  // Only the read-outs.
                .keeps_files = true};
    }

    [[nodiscard]] Control make_control(Side side, std::uint64_t seed) const {
        const auto run = static_cast<std::size_t>(side);
        const RunOverview& own = session_->runs()[run];
        ProbeSettings settings = settings_for(run);
        settings.control_seed = seed;
        // It ends before the program can save or publish its model.
        settings.steps = own.losses.empty() ? settings.steps : own.steps;
        SideRun control(request_->runs[run], settings, *workspace_, *observer_);
        control.steps().info();
        Control measured = measure_control(side, *session_->open_run(run), control.steps());
        if (observer_->should_stop()) {
            throw Stopped();
        }
        if (measured.steps.empty() && !measured.is_wild) {
            control.finish();  // Throws the reason.
        }
        return measured;
    }

    const RecordRequest* request_;
    const Workspace* workspace_;
    const SessionReader* session_;
    const Observer* observer_;
};

}  // namespace

RoundingReport judge_with_controls(const RecordRequest& request, const Workspace& workspace,
                                   const Results& twins, const Observer& observer) {
    const Report report = twins.report.value_or(Report());
    if (auto plain = without_floors(report)) {
        return *plain;
    }
    const SessionReader session(workspace.finished_path());
    const Reruns reruns(request, workspace, session, observer);
    const std::vector<Control> controls = reruns.make_controls();
    auto [rounding, suspicion] =
        judge_runs(*session.open_run(0), *session.open_run(1), controls, report, observer);
    if (suspicion && rounding.first_beyond &&
        !first_sketched_steps.contains(rounding.first_beyond->step)) {
        const StepIndex step = rounding.first_beyond->step;
        observer.on_stage("Recording step " + std::to_string(step) +
                          " again, with a sketch of every op");
        try {
            auto a = reruns.with_op_sketches(0, step);
            auto b = a ? reruns.with_op_sketches(1, step - report.step_offset) : std::nullopt;
            if (a && b) {
                narrow(*suspicion, {std::move(*a), std::move(*b)}, *rounding.first_beyond);
            }
        } catch (const Error& error) {
            // The finding stands, with the op that the first recordings suggest.
            observer.on_stage(std::string("That step was not recorded again. ") + error.what());
        }
    }
    return std::move(rounding);
}

RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Report& report,
                                 const Observer& observer) {
    auto plain = without_floors(report);
    return plain ? std::move(*plain) : judge_runs(a, b, {}, report, observer).rounding;
}

}  // namespace twinrun

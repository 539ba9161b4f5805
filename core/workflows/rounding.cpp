#include "core/workflows/rounding.h"

#include <set>

#include "core/analysis/rounding/final_checks.h"
#include "core/analysis/rounding/judge.h"
#include "core/analysis/rounding/tally.h"
#include "core/plan/run_setup.h"
#include "core/session/session_reader.h"
#include "core/workflows/version_trials.h"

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

JudgeOptions options_for(const Results& compared, const Observer& observer) {
    return {.step_offset = compared.shift_of(1), .after_step = [&observer] {
                if (observer.should_stop()) {
                    throw Stopped();
                }
            }};
}

RunFacts facts_of(const Results& compared, const Report& report) {
    const auto nonfinite = compared.first_nonfinite();
    const RunOverview& a = compared.runs[0];
    const RunOverview& b = compared.runs[1];
    // Without training, a step is one forward, and two versions may batch those in any way.
    return {
        .bits = report,
        .lone_nonfinite = nonfinite && nonfinite->evidence.only_in ? nonfinite : std::nullopt,
        .end_together = a.losses.empty() || a.steps == b.steps + report.step_offset,
        .have_one_command = a.info.command == b.info.command && RunSetup(a.info).revision.empty()};
}

/// Such code has no modules or ops that a trial could follow, so the trials run it eagerly.
bool has_compiled_code(const Step& step) {
    return std::ranges::any_of(
        step.ops, [](const OpRecord& op) { return op.name.text() == pseudo_ops::compiled; });
}

/// Decides which trials to make, and puts their results together. Grafts judge a program that does
/// not train, and the first step of one that does. Controls judge what is left.
class Inquiry {
public:
    Inquiry(const Baseline& baseline, const Results& compared)
        : baseline_(&baseline),
          compared_(&compared),
          report_(compared.report.value_or(Report())),
          session_(baseline.workspace.finished_path()),
          trains_(!compared.runs[0].losses.empty() || !compared.runs[1].losses.empty()),
          estimate_(judge_rounding(*session_.open_run(0), *session_.open_run(1), {},
                                   options_for(compared, baseline.observer))
                        .rounding) {
        for (const std::size_t run : {0, 1}) {
            for (const StepIndex index : {first_sketched_steps.first, first_sketched_steps.last}) {
                const Step step = session_.step(run, index).value_or(Step());
                narrow_types_[run] = std::max(narrow_types_[run], narrow_type_of(step));
                is_compiled_ |= has_compiled_code(step);
            }
        }
    }

    RoundingReport answer() {
        run_both_again();
        std::optional<RoundingReport> by_grafts;
        attempt([&] { by_grafts = judge_by_grafts(); }, notes_.why_not_grafted);
        RoundingReport rounding = by_grafts ? std::move(*by_grafts) : judge_by_controls();
        rounding.grafts = std::move(notes_.grafts);
        rounding.precision = std::move(notes_.precision);
        rounding.is_widened = notes_.is_widened;
        rounding.why_not_grafted = std::move(notes_.why_not_grafted);
        rounding.why_not_widened = std::move(notes_.why_not_widened);
        return rounding;
    }

private:
    /// A trial that fails costs only what it would have added.
    static bool attempt(const std::function<void()>& work, std::string& why_not) {
        try {
            work();
            return true;
        } catch (const Stopped&) {
            throw;
        } catch (const Error& error) {
            why_not = error.what();
            return false;
        }
    }

    [[nodiscard]] bool is_narrow() const {
        return !narrow_types_[0].empty() || !narrow_types_[1].empty();
    }

    [[nodiscard]] VersionTrials::Plan plan_trials() const {
        // A bug in a later step is placed by the sketches of these trials' ops.
        constexpr StepIndex always_sketched = 7;
        const StepIndex suspected = estimate_.first_beyond ? estimate_.first_beyond->step : 0;
        const StepRange sketched{suspected > always_sketched ? suspected : 0,
                                 std::max(suspected, always_sketched)};
        const std::vector<RunOverview>& runs = compared_->runs;
        VersionTrials::Plan plan{
            .widens = is_narrow(),
            .grafts = runs[0].info.ranks.empty() && runs[1].info.ranks.empty(),
            .record = {.sketched_steps = trains_ ? sketched : first_sketched_steps}};
        for (std::size_t run = 0; run < runs.size() && trains_; ++run) {
            // It ends before the program can publish its model.
            const StepIndex last = runs[run].steps - 1;
            plan.last_steps[run] = plan.widens ? last : std::min(last, sketched.last);
        }
        if (trains_ && plan.widens) {
            plan.record.tensors = baseline_->request.tensors;
        }
        for (; plan.first_update + 1 < runs[1].steps && trains_ &&
               !compared_->loss_at(1, plan.first_update);
             ++plan.first_update) {
        }
        return plan;
    }

    void run_both_again() {
        const bool are_python = std::ranges::all_of(
            compared_->runs, [](const RunOverview& run) { return RunSetup(run.info).is_python; });
        if (!are_python || !can_begin_again(*compared_)) {
            notes_.why_not_widened =
                is_narrow() ? "That takes two Python programs that start afresh." : "";
            return;
        }
        const auto start = [&] {
            trials_.emplace(*baseline_, plan_trials(), starts_left_);
            check_against_first_pair();
            notes_.is_widened = trials_->plan().widens;
            notes_.why_not_widened = trials_->why_not_widened();
        };
        if (!attempt(start, is_narrow() ? notes_.why_not_widened : notes_.why_not_grafted)) {
            trials_.reset();
        }
    }

    /// A trial is evidence only if it computes what its run did, up to that run's precision.
    void check_against_first_pair() {
        for (const std::size_t run : {0, 1}) {
            const bool is_widened = trials_->plan().widens && !narrow_types_[run].empty();
            NarrowRun found = measure_precision(*session_.open_run(run), trials_->steps_of(run),
                                                is_widened && !trains_);
            const double most = narrow_types_[run].empty() ? 1e-3 : most_telling_limit;
            const double gap = found.gap;
            if (is_widened) {
                found.run = side_of(run);
                found.dtype = narrow_types_[run];
                notes_.precision.push_back(std::move(found));
            }
            if (!(gap <= most)) {
                throw Error("Run " + run_label(run) +
                            " then gave quite other results than before.");
            }
        }
    }

    /// Empty if the grafts leave the answer open.
    std::optional<RoundingReport> judge_by_grafts() {
        if (!trials_ || !trials_->observed() || !trials_->observed()->has_compared_a_result) {
            return trials_ && trials_->observed() ? judge_tokens(*trials_->observed())
                                                  : std::nullopt;
        }
        const GraftTrial& observed = *trials_->observed();
        Grafts& grafts = notes_.grafts.emplace(Grafts{.positions = observed.positions,
                                                      .is_whole = observed.is_whole,
                                                      .other_forms = observed.other_forms,
                                                      .parting = observed.parting,
                                                      .token_map = observed.map});
        if (trains_ && !observed.has_a_jump && !observed.parting) {
            return std::nullopt;  // The controls need the two starts more.
        }
        GraftTrial grafted = trials_->graft(GraftPart::graft);
        take_layers(grafted, grafts);
        RoundingReport rounding{.floor_from = FloorSource::float64,
                                .steps_compared = report_.steps_compared,
                                .tensors_compared = grafted.tensors_compared,
                                .layers_without_power = grafted.layers_without_power,
                                .floors = grafted.floors()};
        if (trains_ || grafted.are_alike) {
            rounding.floors.growth = estimate_.floors.growth;
            rounding.floors.floor = estimate_.floors.floor;
        }
        if (!grafted.findings.empty() || grafted.parting) {
            rounding.within = false;
            rounding.first_beyond =
                grafted.findings.empty() ? grafted.parting->finding : grafted.findings.front();
            if (grafted.can_prove && starts_left_ > 0) {
                attempt([&] { prove(*rounding.first_beyond, grafts); }, notes_.why_not_grafted);
            }
            return rounding;
        }
        // The trials show nothing about a compiler, nor whether a steep loss is the type's due.
        const bool needs_controls = (is_compiled_ || has_a_steep_loss()) && grafted.are_alike;
        if (trains_ || needs_controls || !grafted.covers_the_runs()) {
            return std::nullopt;
        }
        rounding.within = true;
        rounding.resolution = grafted.resolution;
        rounding.steps_with_power = rounding.steps_compared;
        check_finally(rounding, true);
        return rounding;
    }

    /// For runs that share no input: they may have been given different tokens.
    [[nodiscard]] static std::optional<RoundingReport> judge_tokens(const GraftTrial& observed) {
        if (!observed.parting) {
            return std::nullopt;
        }
        return RoundingReport{.within = false,
                              .first_beyond = observed.parting->finding,
                              .floor_from = FloorSource::float64};
    }

    static void take_layers(const GraftTrial& grafted, Grafts& grafts) {
        std::set<std::string> judged;
        std::set<std::string> differing;
        for (const OwnError& error : grafted.layers) {
            if (error.role == Role::output) {
                judged.insert(error.layer);
                differing.insert(error.distance > 0 ? error.layer : "");
            }
        }
        differing.erase("");
        grafts.layers_judged = std::ssize(judged);
        grafts.layers_that_differ = std::ssize(differing);
        grafts.culprits = grafted.culprits;
        if (!grafted.findings.empty()) {
            grafts.further_findings = {grafted.findings.begin() + 1, grafted.findings.end()};
        }
        grafts.source_a = grafted.source_a;
        grafts.source_b = grafted.source_b;
    }

    void prove(Finding& beyond, Grafts& grafts) {
        const GraftTrial trial = trials_->graft(GraftPart::prove);
        grafts.proof = trial.proof;
        if (!trial.has_a_jump && !trial.parting &&
            floors_allowed * trial.proof.gap_after < trial.proof.gap_before) {
            beyond.certainty = Certainty::tested;
        }
    }

    [[nodiscard]] bool has_a_steep_loss() const {
        return std::ranges::any_of(notes_.precision, &NarrowRun::has_a_steep_loss);
    }

    void check_finally(RoundingReport& rounding, bool is_about_trials) const {
        RunFacts facts = facts_of(*compared_, report_);
        std::vector<OutputComparison> of_trials;
        if (is_about_trials && !trains_ &&
            std::ranges::any_of(report_.outputs, &OutputComparison::differs)) {
            of_trials = trials_->outputs(*compared_);
            facts.outputs = of_trials;
        } else if (is_about_trials) {
            // The trials end before they save, and the first pair's results have its own rounding.
            facts.floors_of_outputs = &estimate_.floors;
        }
        apply_final_checks(facts, rounding);
    }

    /// A run to judge: the trial in float32, or else the user's own.
    [[nodiscard]] RunSource& steps_of(std::size_t run) {
        if (notes_.is_widened) {
            return trials_->steps_of(run);
        }
        opened_[run] = session_.open_run(run);
        return *opened_[run];
    }

    Control make_control(Side side, std::uint64_t seed) {
        constexpr StepRange only_read_outs{0, -1};
        const auto run = static_cast<std::size_t>(side);
        const RunOverview& own = compared_->runs[run];
        Variation variation{.control_seed = seed,
                            .widens = notes_.is_widened,
                            .record = {.sketched_steps = only_read_outs}};
        if (!own.losses.empty()) {
            variation.last_step =
                own.steps - 1;  // It ends before the program can publish its model.
        }
        const Trial control = run_trial(*baseline_, only_run(run), variation);
        Control measured = measure_control(side, steps_of(run), control.steps());
        if (baseline_->observer.should_stop()) {
            throw Stopped();
        }
        if (measured.steps.empty() && !measured.is_wild) {
            control.finish();  // Throws the reason.
        }
        return measured;
    }

    /// One control for each run, or only run B's if one start is left. Where one run's type is
    /// coarser, its floor is the one that counts, and it gets both.
    std::vector<Control> make_controls() {
        const auto coarser =
            coarser_run(steps_of(0).next().value_or(Step()), steps_of(1).next().value_or(Step()));
        std::vector<Control> controls;
        for (std::size_t number = 2 - std::clamp(starts_left_, 0, 2); number < 2; ++number) {
            const Side side = coarser.value_or(side_of(number));
            baseline_->observer.on_stage("A control: run " + name_of(side) +
                                         " again, with each result moved by an ULP");
            if (std::string why_not;
                !attempt([&] { controls.push_back(make_control(side, number + 1)); }, why_not)) {
                baseline_->observer.on_stage("That control run failed. " + why_not);
            }
        }
        return controls;
    }

    /// Empty if the trial did not get that far, or made no sketches there.
    [[nodiscard]] std::optional<Step> with_op_sketches(std::size_t run, StepIndex wanted) const {
        RunSource& steps = trials_->steps_of(run);
        auto step = steps.next();
        while (step && step->index < wanted) {
            step = steps.next();
        }
        return step && has_op_sketches(*step) ? step : std::nullopt;
    }

    RoundingReport judge_by_controls() {
        if (notes_.is_widened && (is_compiled_ || has_a_steep_loss())) {
            notes_.is_widened = false;
            notes_.why_not_widened = is_compiled_
                                         ? "In float32, the compiled code runs eagerly."
                                         : "One op loses far more than its type usually does.";
        }
        const std::vector<Control> controls = make_controls();
        JudgeOptions options = options_for(*compared_, baseline_->observer);
        options.are_padded_alike =
            !trains_ || !trials_ || !trials_->observed() || trials_->observed()->are_padded_alike;
        auto [rounding, clues] = judge_rounding(steps_of(0), steps_of(1), controls, options);
        if (clues && rounding.first_beyond && trials_ && !is_compiled_ &&
            trials_->plan().widens == notes_.is_widened) {
            auto a = with_op_sketches(0, rounding.first_beyond->step);
            auto b = with_op_sketches(1, rounding.first_beyond->step);
            if (a && b) {
                narrow(*clues, {std::move(*a), std::move(*b)}, *rounding.first_beyond);
            }
        }
        if (!options.are_padded_alike) {  // The first step's outputs were paired by their tokens.
            std::erase_if(rounding.unpaired, [](const UnpairedLayer& layer) {
                return layer.key.role == Role::output || layer.key.role == Role::output_gradient;
            });
        }
        check_finally(rounding, notes_.is_widened);
        return std::move(rounding);
    }

    const Baseline* baseline_;
    const Results* compared_;
    Report report_;
    SessionReader session_;
    bool trains_;
    RoundingReport estimate_;
    std::array<std::string, 2> narrow_types_;
    bool is_compiled_ = false;
    int starts_left_ = trials_for_rounding;
    std::optional<VersionTrials> trials_;
    std::array<std::unique_ptr<RunSource>, 2> opened_;
    RoundingReport notes_;  ///< Has only the fields about grafts and widening.
};

}  // namespace

RoundingReport judge_with_trials(const Baseline& baseline, const Results& compared) {
    auto plain = without_floors(compared.report.value_or(Report()));
    return plain ? std::move(*plain) : Inquiry(baseline, compared).answer();
}

RoundingReport judge_by_estimate(RunSource& a, RunSource& b, const Results& compared,
                                 const Observer& observer) {
    const Report report = compared.report.value_or(Report());
    if (auto plain = without_floors(report)) {
        return std::move(*plain);
    }
    RoundingReport rounding = judge_rounding(a, b, {}, options_for(compared, observer)).rounding;
    apply_final_checks(facts_of(compared, report), rounding);
    return rounding;
}

}  // namespace twinrun

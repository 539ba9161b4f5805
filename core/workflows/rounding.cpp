#include "core/workflows/rounding.h"

#include "core/analysis/rounding/final_checks.h"
#include "core/analysis/rounding/judge.h"
#include "core/analysis/rounding/tally.h"
#include "core/plan/run_setup.h"
#include "core/session/session_reader.h"
#include "core/workflows/controls.h"
#include "core/workflows/version_trials.h"

namespace twinrun {
namespace {

/// With the first pair, an answer takes at most six starts of the program.
constexpr int most_trials = 4;

/// The answer that the comparison of bits gives by itself, if it gives one.
std::optional<RoundingReport> without_floors(const Report& report) {
    if (report.verdict == Verdict::diverged) {
        return std::nullopt;
    }
    if (report.find(Limit::ended_sooner) != nullptr) {
        return RoundingReport{.undecided = Undecided::other_lengths};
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
        .end_together =
            a.losses.empty() || b.losses.empty() || a.steps == b.steps + report.step_offset,
        .have_one_command = a.info.command == b.info.command && RunSetup(a.info).revision.empty()};
}

/// Such code has no modules or ops that a trial could follow, so the trials run it eagerly.
bool has_compiled_code(const Step& step) {
    return std::ranges::any_of(
        step.ops, [](const OpRecord& op) { return op.name.text() == pseudo_ops::compiled; });
}

/// Empty if the run does not train.
std::optional<StepIndex> first_update_of(const Results& compared, std::size_t run) {
    for (StepIndex step = 0; step < compared.runs[run].steps; ++step) {
        if (compared.loss_at(run, step)) {
            return step;
        }
    }
    return std::nullopt;
}

/// Empty if the run does not get that far, or has no sketches of its ops there.
std::optional<Step> with_op_sketches(RunSource& run, StepIndex wanted) {
    auto step = run.next();
    while (step && step->index < wanted) {
        step = run.next();
    }
    return step && has_op_sketches(*step) ? step : std::nullopt;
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
          both_train_(!compared.runs[0].losses.empty() && !compared.runs[1].losses.empty()),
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
        std::optional<RoundingReport> rounding;
        const auto observed = trials_ ? trials_->observed() : std::nullopt;
        if (observed && !trials_->follow_a_later_step()) {
            why_not_grafted_ = failure_of([&] { rounding = judge_by_grafts(*observed); });
        }
        if (!rounding || rounding->within == true) {
            rounding = after_clean_grafts(std::move(rounding));
        }
        if (observed && trials_->follow_a_later_step() && rounding->first_beyond) {
            observed->sharpen(*rounding->first_beyond);
        }
        rounding->grafts = std::move(grafts_);
        if (narrow_runs_.size() == 2 && rounding->within == true && observed &&
            observed->are_alike) {
            rounding->first_rounded_apart = first_rounded_apart(
                session_.step(0, 0).value_or(Step()), session_.step(1, 0).value_or(Step()));
        }
        rounding->precision = std::move(narrow_runs_);
        rounding->is_widened = is_widened_;
        rounding->why_not_grafted = why_not_grafted_;
        rounding->why_not_widened = why_not_widened_;
        return std::move(*rounding);
    }

private:
    [[nodiscard]] bool is_narrow() const {
        return !narrow_types_[0].empty() || !narrow_types_[1].empty();
    }

    [[nodiscard]] VersionTrials::Plan plan_trials() const {
        const std::vector<RunOverview>& runs = compared_->runs;
        VersionTrials::Plan plan{
            .widens = is_narrow(),
            .may_stay_narrow = !both_train_,  // A training needs its starts for controls.
            .grafts = runs[0].info.ranks.empty() && runs[1].info.ranks.empty(),
            .record = {.sketched_steps = first_sketched_steps},
            .last_steps = {first_update_of(*compared_, 0), first_update_of(*compared_, 1)},
            .last_grafted_step = first_update_of(*compared_, 1)};
        if (both_train_) {
            // A bug in a later step is placed by the sketches of these trials' ops.
            constexpr StepIndex always_sketched = 7;
            const StepIndex suspected = estimate_.first_beyond ? estimate_.first_beyond->step : 0;
            const StepRange sketched{suspected > always_sketched ? suspected : 0,
                                     std::max(suspected, always_sketched)};
            plan.record.sketched_steps = sketched;
            const bool is_in_a_pass =
                estimate_.first_beyond && estimate_.first_beyond->phase != Phase::optimizer;
            plan.first_followed_step =
                is_in_a_pass && suspected > plan.last_grafted_step && suspected < compared_->steps()
                    ? suspected
                    : 0;
            plan.record.tensors = plan.widens ? baseline_->request.tensors : plan.record.tensors;
            for (const std::size_t run : {0, 1}) {
                const StepIndex last = runs[run].steps - 1;  // Before it can publish its model.
                const StepIndex needed = std::max(sketched.last, plan.last_steps[run].value_or(0));
                plan.last_steps[run] = plan.widens ? last : std::min(last, needed);
            }
        }
        return plan;
    }

    void run_both_again() {
        const bool are_python = std::ranges::all_of(
            compared_->runs, [](const RunOverview& run) { return RunSetup(run.info).is_python; });
        if (!are_python || !can_begin_again(*compared_)) {
            why_not_widened_ =
                is_narrow() ? "That takes two Python programs that start afresh." : "";
            return;
        }
        const std::string why_not = failure_of([&] {
            trials_ = std::make_unique<VersionTrials>(*baseline_, plan_trials(), starts_left_);
            const VersionTrials& trials = *trials_;
            check_against_first_pair(trials);
            is_widened_ = trials.are_widened();
            why_not_widened_ = trials.why_not_widened();
        });
        if (!why_not.empty()) {
            (is_narrow() ? why_not_widened_ : why_not_grafted_) = why_not;
            trials_.reset();
        }
    }

    /// A trial is evidence only if it computes what its run did, up to that run's precision.
    void check_against_first_pair(const VersionTrials& trials) {
        for (const std::size_t run : {0, 1}) {
            const bool is_widened = trials.are_widened() && !narrow_types_[run].empty();
            NarrowRun found = measure_precision(*session_.open_run(run), trials.steps_of(run),
                                                is_widened && compared_->runs[run].losses.empty());
            const bool is_faithful =
                found.gap <= (narrow_types_[run].empty() ? 1e-3 : most_telling_limit);
            if (is_widened) {
                found.run = side_of(run);
                found.dtype = narrow_types_[run];
                narrow_runs_.push_back(std::move(found));
            }
            if (!is_faithful) {
                throw Error("Run " + run_label(run) +
                            " then gave quite other results than before.");
            }
        }
    }

    /// Empty if the grafts leave the answer open.
    std::optional<RoundingReport> judge_by_grafts(const GraftTrial& observed) {
        RoundingReport rounding{.within = false,
                                .floor_from = FloorSource::float64,
                                .steps_compared = report_.steps_compared};
        if (!observed.has_compared_a_result) {  // The runs may have been given different tokens.
            rounding.first_beyond = observed.first_finding();
            return rounding.first_beyond ? std::optional(rounding) : std::nullopt;
        }
        Grafts& grafts = grafts_.emplace(Grafts::of(observed));
        if (both_train_ && !observed.has_a_jump && !observed.parting) {
            return std::nullopt;  // The controls need the two starts more.
        }
        const GraftTrial grafted = trials_->graft(GraftPart::graft);
        grafts.add(grafted);
        rounding.first_beyond = grafted.first_finding();
        rounding.tensors_compared = grafted.tensors_compared;
        rounding.layers_without_power = grafted.layers_without_power;
        rounding.floors = grafted.floors();
        if (both_train_ || grafted.are_alike) {
            rounding.floors.growth = estimate_.floors.growth;
            rounding.floors.floor = estimate_.floors.floor;
        }
        if (rounding.first_beyond) {
            if (grafted.can_prove && starts_left_ > 0) {
                failure_of([&] { prove(*rounding.first_beyond, grafts); });
            }
            return rounding;
        }
        if (both_train_ || !grafted.covers_the_runs()) {
            return std::nullopt;
        }
        rounding.within = true;
        rounding.resolution = grafted.resolution;
        rounding.steps_with_power = rounding.steps_compared;
        check_finally(rounding, true);
        if (rounding.within == true && grafted.has_loose_ends) {
            rounding.unpaired_output = trials_->first_other_output(*compared_);
        }
        if (rounding.unpaired_output) {
            rounding.within = std::nullopt;
            rounding.resolution = std::nullopt;
            rounding.undecided = Undecided::other_results;
        }
        return rounding;
    }

    void prove(Finding& beyond, Grafts& grafts) {
        const GraftTrial trial = trials_->graft(GraftPart::prove);
        grafts.proof = trial.proof;
        beyond.certainty = trial.has_closed_the_gap() ? Certainty::tested : beyond.certainty;
    }

    /// The trials say nothing about a compiler, and widening cures a bug that lies in the types.
    /// The user's own runs show both, if they can be paired without their tokens.
    RoundingReport after_clean_grafts(std::optional<RoundingReport> by_grafts) {
        const GraftTrial observed =
            trials_ ? trials_->observed().value_or(GraftTrial()) : GraftTrial();
        if (is_compiled_ && (!by_grafts || observed.are_alike)) {
            if (std::exchange(is_widened_, false)) {
                why_not_widened_ = "In float32, the compiled code runs eagerly.";
            }
            return judge_by_controls(starts_left_);
        }
        const bool has_a_steep_loss =
            std::ranges::count_if(narrow_runs_, &NarrowRun::has_a_steep_loss) == 1;
        const auto steep = std::ranges::find_if(narrow_runs_, &NarrowRun::has_a_steep_loss);
        if (by_grafts && has_a_steep_loss && narrow_runs_.size() == 2 &&
            !steep->loses_most.value_or(LossyOp()).is_from_weights) {
            is_widened_ = false;
            return {.within = false,
                    .first_beyond = steep->finding(),
                    .floor_from = FloorSource::float64,
                    .steps_compared = report_.steps_compared,
                    .agree_in_float32 = true};
        }
        const bool can_be_paired =
            !grafts_ || (both_train_ ? observed.are_padded_alike : observed.are_alike);
        const bool suspects_the_types =
            is_widened_ && can_be_paired &&
            (has_a_steep_loss || estimate_.first_beyond || part_further_than_their_types());
        RoundingReport rounding = by_grafts
                                      ? std::move(*by_grafts)
                                      : judge_by_controls(suspects_the_types ? 1 : starts_left_);
        if (!suspects_the_types || rounding.first_beyond) {
            return rounding;
        }
        is_widened_ = false;
        RoundingReport narrow = judge_by_controls(starts_left_);
        is_widened_ = !narrow.first_beyond;
        if (!narrow.first_beyond) {
            return rounding;
        }
        narrow.agree_in_float32 = rounding.within == true;
        Finding& beyond = *narrow.first_beyond;
        if (narrow.agree_in_float32 && beyond.evidence.symptom == Symptom::settings) {
            // The optimizers differ in the same way in float32, where that did no harm.
            beyond.evidence.symptom = Symptom::result;
            beyond.cause = Cause::unknown;
            beyond.values.clear();
            beyond.change_at = beyond.users_line();
        }
        if (has_a_steep_loss) {
            steep->explain(beyond);
        }
        return narrow;
    }

    /// A run's distance from its widened trial shows what 16 bits do to a correct training. It
    /// serves as a control that costs no start. Either run may be the correct one.
    [[nodiscard]] bool part_further_than_their_types() const {
        const auto is_beyond_by = [&](const NarrowRun& narrow) {
            const auto run = static_cast<std::size_t>(narrow.run);
            const std::array control{
                measure_control(narrow.run, *session_.open_run(run), trials_->steps_of(run))};
            return judge_rounding(*session_.open_run(0), *session_.open_run(1), control,
                                  options_for(*compared_, baseline_->observer))
                .rounding.first_beyond.has_value();
        };
        return both_train_ && narrow_runs_.size() == 2 &&
               std::ranges::any_of(narrow_runs_, is_beyond_by);
    }

    RoundingReport judge_by_controls(int most_controls) {
        const int count = std::min(most_controls, starts_left_);
        starts_left_ -= count;
        std::array<std::unique_ptr<RunSource>, 2> of_session;
        const RunOpener open = [&](std::size_t run) -> RunSource& {
            return is_widened_ ? trials_->steps_of(run)
                               : *(of_session[run] = session_.open_run(run));
        };
        const auto controls = make_controls(*baseline_, *compared_, open, count, is_widened_);
        JudgeOptions options = options_for(*compared_, baseline_->observer);
        options.are_padded_alike =
            !both_train_ || !grafts_ || trials_->observed().value_or(GraftTrial()).are_padded_alike;
        auto [rounding, clues] = judge_rounding(open(0), open(1), controls, options);
        if (clues && rounding.first_beyond && trials_ && !is_compiled_ &&
            trials_->are_widened() == is_widened_) {
            auto a = with_op_sketches(trials_->steps_of(0), rounding.first_beyond->step);
            auto b = with_op_sketches(trials_->steps_of(1), rounding.first_beyond->step);
            if (a && b) {
                narrow(*clues, {std::move(*a), std::move(*b)}, *rounding.first_beyond);
            }
        }
        if (!options.are_padded_alike) {  // The first step's outputs were paired by their tokens.
            std::erase_if(rounding.unpaired, [](const UnpairedLayer& layer) {
                return layer.key.role == Role::output || layer.key.role == Role::output_gradient;
            });
        }
        check_finally(rounding, is_widened_);
        return std::move(rounding);
    }

    void check_finally(RoundingReport& rounding, bool is_about_trials) const {
        RunFacts facts = facts_of(*compared_, report_);
        std::optional<std::vector<OutputComparison>> of_trials;
        if (is_about_trials) {
            of_trials = trials_->outputs(*compared_);
            if (of_trials) {
                facts.outputs = *of_trials;
            } else {  // The trials ended before they saved, and the first pair rounds in its own
                      // way.
                facts.floors_of_outputs = &estimate_.floors;
            }
        }
        apply_final_checks(facts, rounding);
    }

    const Baseline* baseline_;
    const Results* compared_;
    Report report_;
    SessionReader session_;
    bool both_train_;
    RoundingReport estimate_;
    std::array<std::string, 2> narrow_types_;
    bool is_compiled_ = false;

    int starts_left_ = most_trials;
    std::unique_ptr<VersionTrials> trials_;
    std::optional<Grafts> grafts_;
    std::vector<NarrowRun> narrow_runs_;
    bool is_widened_ = false;
    std::string why_not_widened_;
    std::string why_not_grafted_;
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

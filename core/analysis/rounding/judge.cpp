#include "core/analysis/rounding/judge.h"

#include "core/analysis/rounding/cliffs.h"
#include "core/analysis/rounding/long_sums.h"
#include "core/analysis/rounding/magnitudes.h"
#include "core/analysis/rounding/tally.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

bool has_gradients(const RunStep& run) {
    return !run.names_of(Role::gradient).empty();
}

/// That of TF32, if the run lets a GPU use it. Its tensors do not say so.
double hidden_epsilon(const RunInfo& run, const Step& step) {
    constexpr double of_tf32 = 0x1p-10;
    const bool convolves = std::ranges::any_of(step.ops, [](const OpRecord& op) {
        return op.name.text().find("convolution") != std::string::npos;
    });
    for (const auto& [flag, is_on] : RunSetup(run).backend_flags) {
        if (is_on &&
            (flag == "cuda.matmul.allow_tf32" || (flag == "cudnn.allow_tf32" && convolves))) {
            return of_tf32;
        }
    }
    return 0;
}

class Judge {
public:
    Judge(std::array<RunInfo, 2> infos, std::span<const Control> controls, bool are_padded_alike)
        : infos_(std::move(infos)), controls_(controls), are_padded_alike_(are_padded_alike) {}

    void add(Step step_a, Step step_b) {
        const std::array<std::size_t, 2> rows{static_cast<std::size_t>(step_a.index),
                                              static_cast<std::size_t>(step_b.index)};
        RunStep a(std::move(step_a), Side::a, controls_, rows[0]);
        RunStep b(std::move(step_b), Side::b, controls_, rows[1]);
        const RunSteps runs{&a, &b};
        for (const std::size_t run : {0, 1}) {
            settings.add(run, runs[run]->step);
            epsilon_ = std::max({epsilon_, epsilon_of(runs[run]->step),
                                 is_measured() ? 0 : hidden_epsilon(infos_[run], runs[run]->step)});
            trains_ |= has_gradients(*runs[run]);
        }
        const double noise =
            std::max(model_.noise_of(a.pieces, epsilon_), model_.noise_of(b.pieces, epsilon_));
        mark_cliffs(a, b.step, noise);
        mark_cliffs(b, a.step, noise);
        mark_long_sums(a);
        mark_long_sums(b);
        links_.learn(runs, epsilon_);
        StepPairs step(runs, links_, settings, trains_);
        for (TensorPair& pair : step.pairs) {
            // Batches of two sizes begin with the same rows only the first time.
            pair.is_a_guess |= pair.fit == Fit::shared_rows && has_begun_;
            pair.is_a_guess |= !are_padded_alike_ && (pair.key().role == Role::output ||
                                                      pair.key().role == Role::output_gradient);
        }

        std::vector<Judgement> judged = model_.judge(step.pairs, a, settings, epsilon_);
        for (const LayerKey& family : drop_false_pairs(judged, a)) {
            links_.drop(family);
        }
        const bool was_settled = is_settled_;
        if (!is_settled_) {
            look_for_excess(judged, step, runs);
        }
        has_power_ &= has_power(judged);
        steps_with_power_ += has_power_ && !a.step.is_tail && !was_settled ? 1 : 0;
        tally_.add(runs, step.pairs, judged, is_settled_ != was_settled);
        has_begun_ = true;
    }

    JudgedRuns finish(bool are_complete) {
        JudgedRuns judged{tally_.rounding()};
        RoundingReport& rounding = judged.rounding;
        rounding.steps_with_power = steps_with_power_;
        rounding.floor_from = is_measured() ? FloorSource::control_runs : FloorSource::estimate;
        for (const Control& control : controls_) {
            rounding.control_runs.push_back(control.run);
            if (control.is_wild && std::ranges::count(rounding.not_repeating, control.run) == 0) {
                rounding.not_repeating.push_back(control.run);
            }
        }
        if (finding_ && tally_.are_related()) {
            rounding.within = false;
            const Finding& beyond = rounding.first_beyond.emplace(*finding_);
            if (!beyond.evidence.excess.narrowed && clues_.tolerance > 0 &&
                beyond.evidence.symptom != Symptom::settings) {
                judged.clues = std::move(clues_);
            }
            return judged;
        }
        rounding.undecided = are_complete ? tally_.gap() : Undecided::incomplete_runs;
        if (!rounding.undecided &&
            (!rounding.resolution || (rounding.steps_compared > 0 && steps_with_power_ == 0))) {
            rounding.undecided = Undecided::no_power;
        }
        rounding.within = rounding.undecided ? std::nullopt : std::optional(true);
        rounding.resolution = rounding.undecided ? std::nullopt : rounding.resolution;
        return judged;
    }

    OptimizerSettings settings;

private:
    [[nodiscard]] bool is_measured() const {
        return std::ranges::any_of(controls_,
                                   [](const Control& control) { return !control.steps.empty(); });
    }

    /// Optimizer settings that differ are a finding at once. A later update that shows their effect
    /// replaces that finding: a momentum, for one, acts only from the second step on.
    void look_for_excess(std::span<const Judgement> judged, const StepPairs& step,
                         const RunSteps& runs) {
        const auto report = [&](const Judgement& tensor) {
            clues_ = clues_for(tensor, judged, step, runs);
            finding_ = finding_for(tensor, clues_, step, runs, settings);
        };
        const auto first = std::ranges::find_if(
            judged, [&](const Judgement& each) { return has_power_ && each.is_beyond(); });
        if (first != judged.end()) {
            is_settled_ = true;
            if (!finding_ || is_state(first->role())) {
                report(*first);
            }
            return;
        }
        const auto weight = std::ranges::max_element(judged, {}, [](const Judgement& each) {
            return each.role() == Role::parameter ? share(each.distance, each.floor) : -1;
        });
        if (!finding_ && weight != judged.end() && weight->role() == Role::parameter &&
            settings.rules_differ(!has_power_)) {
            report(*weight);
        }
    }

    std::array<RunInfo, 2> infos_;
    std::span<const Control> controls_;
    bool are_padded_alike_;
    LayerLinks links_;
    FloorModel model_;
    Tally tally_;
    double epsilon_ = 0;
    bool trains_ = false;
    bool has_begun_ = false;
    bool has_power_ = true;
    std::int64_t steps_with_power_ = 0;
    std::optional<Finding> finding_;
    CulpritClues clues_;
    bool is_settled_ = false;
};

}  // namespace

JudgedRuns judge_rounding(RunSource& a, RunSource& b, std::span<const Control> controls,
                          const JudgeOptions& options) {
    const auto& [step_offset, are_padded_alike, after_step] = options;
    Judge judge({a.info(), b.info()}, controls, are_padded_alike);
    for (StepIndex skipped = 0; skipped < std::abs(step_offset); ++skipped) {
        if (const auto step = (step_offset > 0 ? a : b).next()) {
            judge.settings.add(step_offset > 0 ? 0 : 1, *step);
        }
    }
    while (true) {
        auto of_a = a.next();
        auto of_b = b.next();
        if (!of_a && !of_b) {
            break;
        }
        if (!of_a || !of_b || of_a->is_cut_short || of_b->is_cut_short) {
            continue;
        }
        if (is_brief(*of_a) || is_brief(*of_b)) {
            judge.settings.add(0, *of_a);
            judge.settings.add(1, *of_b);
        } else if (of_a->is_tail == of_b->is_tail) {
            judge.add(std::move(*of_a), std::move(*of_b));
        }
        after_step();
    }
    return judge.finish(a.end().ending != Ending::failed && b.end().ending != Ending::failed);
}

void narrow(const CulpritClues& clues, std::array<Step, 2> steps, Finding& beyond) {
    const RunStep a(std::move(steps[0]), Side::a, {}, 0);
    const RunStep b(std::move(steps[1]), Side::b, {}, 0);
    if (!beyond.evidence.is({Symptom::not_finite, Symptom::missing_gradient, Symptom::scaled})) {
        beyond.evidence.symptom =
            Symptom::result;  // The other symptoms come from the op, which may change.
    }
    find_culprit(clues, {&a, &b}, beyond);
}

std::optional<Side> coarser_run(const Step& a, const Step& b) {
    const double lead_of_a = epsilon_of(a) - epsilon_of(b);
    return lead_of_a == 0 ? std::nullopt : std::optional(lead_of_a > 0 ? Side::a : Side::b);
}

}  // namespace twinrun

#include "core/workflows/version_trials.h"

#include "core/base/input_file.h"
#include "core/plan/run_setup.h"
#include "core/results/stored_json.h"

namespace twinrun {

VersionTrials::VersionTrials(Baseline baseline, Plan plan, int& starts_left)
    : baseline_(std::move(baseline)),
      plan_(std::move(plan)),
      starts_left_(&starts_left),
      folder_(baseline_.workspace.folder() / "grafts") {
    run_again(0);
    plan_.grafts &= result_of(GraftPart::record).has_value();
    if (baseline_.files_before_b && !plan_.last_steps[0]) {
        // A sampler may choose other tokens in float32, and those are what a trainer must score.
        baseline_.files_before_b = again_[0]->runs().files_of(0);
    }
    run_again(1);
    observed_ = result_of(GraftPart::observe);
}

void VersionTrials::run_again(std::size_t side) {
    const auto start = [&] {
        baseline_.observer.on_stage("Running " + run_label(side) + " again" +
                                    (plan_.widens ? " in float32" : "") +
                                    (plan_.grafts ? ", and keeping each layer's tensors" : ""));
        again_[side] = run(side, side == 0 ? GraftPart::record : GraftPart::observe,
                           {.record = plan_.record, .last_step = plan_.last_steps[side]});
    };
    if (plan_.widens && plan_.may_stay_narrow) {
        why_not_widened_ = failure_of(start);
        plan_.widens = why_not_widened_.empty();
    }
    if (!again_[side]) {
        start();
    }
}

RunSource& VersionTrials::steps_of(std::size_t run) const {
    again_[run]->runs().rewind();
    return again_[run]->steps();
}

GraftTrial VersionTrials::graft(GraftPart part) {
    baseline_.observer.on_stage(
        part == GraftPart::graft
            ? "Running B with each layer given the inputs that it had in run A"
            : "Running B with only the tensors that are off replaced by run A's");
    grafted_.reset();
    grafted_ =
        run(1, part, {.record = {.levels = {Level::state}}, .last_step = plan_.last_grafted_step});
    if (auto result = result_of(part)) {
        return std::move(*result);
    }
    throw Error("The program ended before twinrun had compared its tensors.");
}

std::optional<std::vector<OutputComparison>> VersionTrials::outputs(const Results& compared) const {
    if (plan_.last_steps[0] || plan_.last_steps[1] || !why_not_widened_.empty()) {
        return std::nullopt;
    }
    OutputPair pair{.launch_folder = RunSetup(compared.runs.front().info).launch_folder,
                    .b_saw_what_a_wrote = baseline_.files_before_b != nullptr};
    for (const std::size_t side : {0, 1}) {
        const Trial& trial = side == 1 && grafted_ ? *grafted_ : *again_[side];
        pair.runs[side] = trial.runs().outputs_of(0, trial.steps().end());
    }
    return compare_outputs(std::move(pair), compared, {});
}

std::optional<OutputComparison> VersionTrials::first_other_output(const Results& compared) const {
    // Two versions may print different lines, but two runs of one command may not.
    const Results as_of_one_command{.runs = {compared.runs[0], compared.runs[0]},
                                    .report = Report{.details = RecordingReport()}};
    const auto all = outputs(as_of_one_command).value_or(std::vector<OutputComparison>());
    const auto first = std::ranges::find_if(all, &OutputComparison::differs);
    return first != all.end() ? std::optional(*first) : std::nullopt;
}

std::unique_ptr<Trial> VersionTrials::run(std::size_t run, GraftPart part, Variation variation) {
    variation.widens = plan_.widens;
    if (plan_.grafts) {
        variation.graft = {part, absolute(folder_.folder()), plan_.first_followed_step};
    }
    --*starts_left_;
    // NOLINTNEXTLINE(modernize-make-unique): a trial cannot be moved.
    std::unique_ptr<Trial> trial(new Trial(run_trial(baseline_, only_run(run), variation)));
    trial->finish();
    return trial;
}

std::optional<GraftTrial> VersionTrials::result_of(GraftPart part) const {
    const std::filesystem::path file = folder_.folder() / (name_of(part) + ".json");
    return exists(file) ? std::optional(graft_trial_from_json(read_log_bytes(file))) : std::nullopt;
}

}  // namespace twinrun

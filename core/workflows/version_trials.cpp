#include "core/workflows/version_trials.h"

#include "core/base/input_file.h"
#include "core/plan/run_setup.h"
#include "core/results/stored_json.h"

namespace twinrun {

VersionTrials::VersionTrials(const Baseline& baseline, Plan plan, int& starts_left)
    : baseline_(&baseline),
      plan_(std::move(plan)),
      starts_left_(&starts_left),
      folder_(baseline.workspace.folder() / "grafts") {
    for (const std::size_t side : {0, 1}) {
        plan_.grafts &= side == 0 || result_of(GraftPart::record).has_value();
        try {
            run_again(side);
        } catch (const Stopped&) {
            throw;
        } catch (const Error& error) {
            // A training needs its starts for controls. Otherwise grafts help in any type.
            if (!plan_.widens || plan_.last_steps[side]) {
                throw;
            }
            why_not_widened_ = error.what();
            plan_.widens = false;
            run_again(side);
        }
    }
    observed_ = result_of(GraftPart::observe);
}

void VersionTrials::run_again(std::size_t side) {
    baseline_->observer.on_stage("Running " + run_label(side) + " again" +
                                 (plan_.widens ? " in float32" : "") +
                                 (plan_.grafts ? ", and keeping each layer's tensors" : ""));
    again_[side] = run(side, side == 0 ? GraftPart::record : GraftPart::observe,
                       {.record = plan_.record, .last_step = plan_.last_steps[side]});
}

RunSource& VersionTrials::steps_of(std::size_t run) const {
    again_[run]->runs().rewind();
    return again_[run]->steps();
}

GraftTrial VersionTrials::graft(GraftPart part) {
    baseline_->observer.on_stage(
        part == GraftPart::graft
            ? "Running B with each layer given the inputs that it had in run A"
            : "Running B with only the tensors that are off replaced by run A's");
    const bool trains = plan_.last_steps[1].has_value();
    grafted_.reset();
    grafted_ = run(1, part,
                   {.record = {.levels = {Level::state}},
                    .last_step = trains ? std::optional(plan_.first_update) : std::nullopt});
    if (auto result = result_of(part)) {
        return std::move(*result);
    }
    throw Error("The program ended without letting twinrun finish its comparison.");
}

std::vector<OutputComparison> VersionTrials::outputs(const Results& compared) const {
    OutputPair pair{.launch_folder = RunSetup(compared.runs.front().info).launch_folder,
                    .b_saw_what_a_wrote = baseline_->files_before_b != nullptr};
    for (const std::size_t side : {0, 1}) {
        const Trial& trial = side == 1 && grafted_ ? *grafted_ : *again_[side];
        pair.runs[side] = trial.runs().outputs_of(0, trial.steps().end());
    }
    return compare_outputs(std::move(pair), compared, {});
}

std::unique_ptr<Trial> VersionTrials::run(std::size_t run, GraftPart part,
                                          const Variation& variation) {
    Variation whole = variation;
    whole.widens = plan_.widens;
    if (plan_.grafts) {
        whole.graft = {part, absolute(folder_.folder())};
    }
    --*starts_left_;
    // NOLINTNEXTLINE(modernize-make-unique): a trial cannot be moved.
    std::unique_ptr<Trial> trial(new Trial(run_trial(*baseline_, only_run(run), whole)));
    trial->finish();
    return trial;
}

std::optional<GraftTrial> VersionTrials::result_of(GraftPart part) const {
    const std::filesystem::path file = folder_.folder() / (name_of(part) + ".json");
    return exists(file) ? std::optional(graft_trial_from_json(read_log_bytes(file))) : std::nullopt;
}

}  // namespace twinrun

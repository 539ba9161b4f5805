#include "core/workflows/record_request.h"

#include "core/plan/run_setup.h"

namespace twinrun {

RecordRequest experiment_request(const TrainingPlan& plan, const std::vector<KernelPlan>& kernels,
                                 std::int64_t copies) {
    RecordRequest request{
        .runs = training_runs(plan, kernels), .explains = kernels.size() == 2, .copies = copies};
    if (copies > 2) {
        TrainingPlan other = plan;
        other.seed ^= 1U;
        request.other_seed = training_runs(other, {kernels.front()}).front();
    }
    return request;
}

RecordRequest script_request(std::vector<RunRequest> runs, std::int64_t steps,
                             std::int64_t copies) {
    RecordRequest request{
        .runs = std::move(runs), .takes_turns = true, .steps = steps, .copies = copies};
    if (copies > 2) {
        request.other_seed.emplace(request.runs.front())
            .set_variable(ProbeSettings::seed_shift_variable, "1");
    }
    return request;
}

bool can_run_again(const std::vector<RunOverview>& runs) {
    const RunInfo& a = runs.front().info;
    return a.kind == RunKind::recording && !a.command.empty() &&
           a.command == runs.back().info.command;
}

RecordRequest request_from(const std::vector<RunOverview>& runs, std::int64_t copies) {
    const RunOverview& a = runs.front();
    if (!can_run_again(runs)) {
        throw Error("This session has no one command with which both of its runs were started.");
    }
    const RunSetup setup(a.info);
    const auto kernels_of_b = RunSetup(runs.back().info).kernels;
    if (!setup.kernels || !kernels_of_b) {
        throw Error("This session was recorded with kernels that this twinrun does not have.");
    }
    const std::vector kernels{*setup.kernels, *kernels_of_b};
    if (setup.experiment.empty()) {
        return script_request(command_runs(a.info.command, setup.launch_folder, kernels),
                              a.info.planned_steps, copies);
    }
    return experiment_request(TrainingPlan::from_arguments(std::span(a.info.command).subspan(1)),
                              kernels, copies);
}

}  // namespace twinrun

#include "core/trials/record_request.h"

#include "core/base/text.h"
#include "core/plan/numerics_variables.h"
#include "core/plan/run_setup.h"

namespace twinrun {
namespace {

/// The command's words, without the variables that only stand for another machine, and without the
/// `env` or the shell that sets those.
std::vector<std::string> program_of(const RunRequest& run) {
    std::vector<std::string> words = split(join(run.command, " "), ' ');
    const auto sets_up = [](const std::string& word) {
        return is_one_of(word, {"", "env", "/bin/sh", "-c"}) || picks_cpu_kernels(word) ||
               picks_gpu_kernels(word);
    };
    words.erase(words.begin(), std::ranges::find_if_not(words, sets_up));
    return words;
}

}  // namespace

bool RecordRequest::stands_for_two_machines() const {
    return runs.front().command != runs.back().command &&
           program_of(runs.front()) == program_of(runs.back());
}

void RecordRequest::compare_with(std::string revision) {
    if (revision.empty() || resumes || is_in_place) {
        throw Error(
            "--against takes a git revision, such as HEAD, and goes with neither --resume nor "
            "--in-place.");
    }
    against = std::move(revision);
    b_sees_what_a_wrote = false;
}

RecordRequest experiment_request(const TrainingPlan& plan, const std::vector<KernelPlan>& kernels,
                                 std::int64_t copies) {
    return {
        .runs = training_runs(plan, kernels), .explains = kernels.size() == 2, .copies = copies};
}

RecordRequest script_request(std::vector<RunRequest> runs, std::int64_t steps,
                             std::int64_t copies) {
    const bool has_two_commands = runs.front().command != runs.back().command;
    RecordRequest request{
        .runs = std::move(runs), .takes_turns = true, .steps = steps, .copies = copies};
    request.b_sees_what_a_wrote = has_two_commands && !request.stands_for_two_machines();
    return request;
}

bool can_run_again(const std::vector<RunOverview>& runs) {
    const RunInfo& a = runs.front().info;
    const RunInfo& b = runs.back().info;
    const bool are_two_scripts = !b.command.empty() && RunSetup(a).experiment.empty() &&
                                 RunSetup(b).experiment.empty() &&
                                 RunSetup(a).launch_folder == RunSetup(b).launch_folder;
    return a.kind == RunKind::recording && !a.command.empty() &&
           (a.command == b.command || are_two_scripts);
}

RecordRequest request_from(const std::vector<RunOverview>& runs, const SecretValues& secrets,
                           std::int64_t copies) {
    const RunOverview& a = runs.front();
    if (!can_run_again(runs)) {
        throw Error("This session does not say how both of its runs can be started here.");
    }
    const RunSetup setup(a.info);
    const auto kernels_of_b = RunSetup(runs.back().info).kernels;
    if (!setup.kernels || !kernels_of_b) {
        throw Error("This session was recorded with kernels that this twinrun does not have.");
    }
    const std::vector kernels{*setup.kernels, *kernels_of_b};
    if (setup.experiment.empty()) {
        const auto run_of = [&](const RunOverview& run, const KernelPlan& plan) {
            return command_runs(unmask(run.info.command, secrets), setup.launch_folder, {plan})
                .front();
        };
        RecordRequest request = script_request(
            {run_of(a, kernels[0]), run_of(runs.back(), kernels[1])}, a.info.planned_steps, copies);
        if (RunSetup(runs.back().info).is_to_resume) {
            request.resume();
        }
        if (std::string revision = RunSetup(a.info).revision; !revision.empty()) {
            request.compare_with(std::move(revision));
        }
        return request;
    }
    return experiment_request(TrainingPlan::from_arguments(std::span(a.info.command).subspan(1)),
                              kernels, copies);
}

}  // namespace twinrun

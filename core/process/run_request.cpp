#include "core/process/run_request.h"

#include "core/base/collect.h"
#include "core/plan/catalog.h"
#include "core/process/child_process.h"
#include "core/process/programs.h"

namespace twinrun {

std::vector<RunRequest> training_runs(const TrainingPlan& plan,
                                      const std::vector<KernelPlan>& kernels) {
    const TrainingPlan checked = plan.checked();
    const Trainer trainer = find_trainer();
    std::vector<std::string> command = checked.to_arguments();
    command.insert(command.begin(), trainer.command.begin(), trainer.command.end());
    std::vector<RunRequest> runs;
    runs.reserve(kernels.size());
    for (const KernelPlan& of_run : kernels) {
        runs.push_back(
            {command, of_run,
             find_experiment(plan.experiment).environment(checked.options, runs.size())});
        if (!trainer.is_built) {
            runs.back().notice = "Building the experiments for PyTorch " + trainer.torch_version +
                                 ", once. This takes a few minutes";
        }
    }
    return runs;
}

std::vector<RunRequest> command_runs(const std::vector<std::string>& command,
                                     const std::filesystem::path& folder,
                                     const std::vector<KernelPlan>& kernels) {
    if (command.empty()) {
        throw Error("Give the command to run, such as `python train.py`.");
    }
    if (std::error_code ignored; !folder.empty() && !is_directory(folder, ignored)) {
        throw Error("There is no folder " + folder.string() + " to run in.");
    }
    find_program(command.front(), folder);
    const std::string earlier = current_environment()["PYTHONPATH"];
    // Unbuffered, so that its output shows as it comes, and its last words are not lost.
    const Environment environment{
        {"PYTHONPATH", bootstrap_folder().string() + (earlier.empty() ? "" : ":") + earlier},
        {"PYTHONUNBUFFERED", "1"}};
    return collect(kernels, [&](const KernelPlan& of_run) {
        return RunRequest{command, of_run, environment, folder, true};
    });
}

void require_a_visible_probe(const std::vector<std::string>& command) {
    if (!std::filesystem::path(command.front()).filename().string().starts_with("python")) {
        return;
    }
    for (std::size_t index = 1; index < command.size() && command[index].starts_with('-');
         ++index) {
        const std::string& word = command[index];
        // Letters may share a dash. The value of -c, -m, -W or -X is the rest, or the next word.
        const std::size_t at = word.find_first_of("IEScmWX-", 1);
        const char letter = at == std::string::npos ? ' ' : word[at];
        if (letter == 'I' || letter == 'E' || letter == 'S') {
            throw Error(std::string("Python's -") + letter +
                        " hides twinrun, so no kernel would be switched; leave it out.");
        }
        if (letter == 'c' || letter == 'm' || word == "-" || word == "--") {
            return;
        }
        index += (letter == 'W' || letter == 'X') && at + 1 == word.size() ? 1 : 0;
    }
}

}  // namespace twinrun

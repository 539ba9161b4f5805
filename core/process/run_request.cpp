#include "core/process/run_request.h"

#include <wordexp.h>

#include "core/base/collect.h"
#include "core/plan/catalog.h"
#include "core/process/child_process.h"
#include "core/process/programs.h"

namespace twinrun {
namespace {

/// For a command such as `env NAME=VALUE …`, returns the word that sets NAME, or null.
std::string* assignment_to(const std::string& name, std::vector<std::string>& command) {
    for (std::size_t word = 1; command.front() == "env" && word < command.size() &&
                               command[word].find('=') != std::string::npos;
         ++word) {
        if (command[word].starts_with(name + "=")) {
            return &command[word];
        }
    }
    return nullptr;
}

}  // namespace

std::string RunRequest::variable(const std::string& name) const {
    std::vector<std::string> words = command;
    if (const std::string* const word = assignment_to(name, words)) {
        return word->substr(name.size() + 1);
    }
    return environment.contains(name) ? environment.at(name) : current_environment()[name];
}

void RunRequest::set_variable(const std::string& name, const std::string& value) {
    environment[name] = value;
    if (std::string* const word = assignment_to(name, command)) {
        *word = name + "=" + value;
    }
}

std::vector<std::string> split_command(const std::string& text) {
    wordexp_t words{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): options are read before any thread starts.
    if (wordexp(text.c_str(), &words, WRDE_NOCMD) != 0) {
        throw Error("Cannot split '" + text +
                    "' into words; close its quotes, and put pipes or $(…) inside sh -c '…'.");
    }
    std::vector<std::string> command(words.we_wordv, words.we_wordv + words.we_wordc);
    wordfree(&words);
    if (!command.empty() && command.front().find('=') < command.front().find('/')) {
        command.insert(command.begin(), "env");
    }
    return command;
}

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
        if (!trainer.torch.compiler.empty()) {
            runs.back().notice = "Building the experiments for PyTorch " + trainer.torch.version +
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
    return collect(kernels, [&](const KernelPlan& of_run) {
        // Unbuffered, so that its output shows as it comes, and its last words are not lost.
        RunRequest run{command, of_run, {{"PYTHONUNBUFFERED", "1"}}, folder, true};
        const std::string earlier = run.variable("PYTHONPATH");
        run.set_variable("PYTHONPATH",
                         bootstrap_folder().string() + (earlier.empty() ? "" : ":") + earlier);
        return run;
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

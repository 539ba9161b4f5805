#include "cli/commands.h"

#include <iostream>

#include "cli/console.h"
#include "core/launch/child_process.h"
#include "core/launch/exports.h"
#include "core/launch/programs.h"
#include "core/launch/record.h"
#include "core/launch/stored_runs.h"
#include "core/report/json.h"
#include "core/report/text_report.h"
#include "core/trace/text.h"

namespace twinrun::cli {
namespace {

TrainingPlan plan_of(const RecordOptions& options) {
    TrainingPlan plan{.experiment = options.experiment,
                      .seed = parse_whole_number(options.seed.value_or("0"), "--seed"),
                      .device = parse_enum<DeviceChoice>(options.device.value_or("auto"), "device"),
                      .data = options.data.value_or("")};
    if (options.data && options.data->empty()) {
        throw Error("--data takes a folder of IDX files, and was given an empty name.");
    }
    if (options.steps) {
        plan.steps = parse_whole_number(*options.steps, "--steps");
    }
    for (const std::string& assignment : options.assignments) {
        plan.set(assignment);
    }
    return plan;
}

void check_options_of_command(const RecordOptions& options) {
    if (!options.experiment.empty()) {
        throw Error("Give the experiment '" + options.experiment +
                    "' or a command after `--`, not both.");
    }
    if (options.seed || options.device || options.data || !options.assignments.empty()) {
        throw Error(
            "--seed, --device, --data and --set are for built-in experiments; your command's own "
            "options go after it.");
    }
}

RecordRequest request_of(const RecordOptions& options, std::size_t runs) {
    const auto of_a = KernelPlan::parse(options.kernels);
    std::vector kernels{of_a, of_a.with(KernelPlan::parse(options.kernels_b))};
    kernels.resize(runs);
    RecordRequest request{.tensors = {parse_enum<TensorPolicy>(options.tensors, "tensor policy")},
                          .output = options.output};
    if (options.command) {
        check_options_of_command(options);
        request.runs = command_runs(*options.command, {}, kernels);
        request.takes_turns = !options.parallel;
        request.steps =
            options.steps ? static_cast<std::int64_t>(parse_whole_number(*options.steps, "--steps"))
                          : 0;
        if (options.steps && request.steps < 1) {
            throw Error("--steps must be at least 1.");
        }
    } else if (options.experiment.empty()) {
        throw Error(
            "Name an experiment, or give your own command after `--`, as in `-- python train.py`.");
    } else {
        request.runs = training_runs(plan_of(options), kernels);
    }
    if (options.schedule_seed) {
        request.schedule_seed = parse_whole_number(*options.schedule_seed, "--schedule-seed");
    }
    if (options.budget) {
        request.tensors.budget = parse_budget(*options.budget);
    }
    return request;
}

int print_report(const Outcome& outcome, bool json) {
    const Results& results = outcome.results;
    std::cout << (json ? to_json(results, outcome.session) + "\n" : to_text(results)) << std::flush;
    if (!std::cout) {
        throw Error("Cannot write the report to standard output.");
    }
    if (!results.report) {
        return results.any_run_ended(Ending::failed) ? status_trouble : 0;
    }
    if (results.report->verdict == Verdict::inconclusive) {
        return status_trouble;
    }
    return results.report->verdict == Verdict::diverged ? status_diverged : 0;
}

/// Runs work that takes a while with progress, and says where its result went.
Outcome with_console(const std::function<Outcome(const Observer&)>& work) {
    Outcome outcome = [&] {
        Console console;
        return work(console.observer());
    }();
    if (!outcome.session.empty()) {
        const bool stopped = outcome.results.any_run_ended(Ending::stopped);
        std::cerr << printable(std::string("Saved ") + (stopped ? "the steps so far as " : "") +
                               outcome.session.string())
                  << '\n';
    }
    return outcome;
}

int record_and_report(const RecordRequest& request, bool json) {
    const Outcome outcome =
        with_console([&](const Observer& observer) { return record(request, observer); });
    const int status = print_report(outcome, json);
    // Runs that were cut short never count as success: a script that went on would trust steps that
    // did not run, or an earlier file that is still at the output's path.
    const Results& results = outcome.results;
    const bool is_trouble = status == 0
                                ? results.interrupted() || results.runs.size() < request.runs.size()
                                : results.any_run_ended(Ending::failed);
    return is_trouble ? status_trouble : status;
}

}  // namespace

int run_twins(const RecordOptions& options, bool json) {
    return record_and_report(request_of(options, 2), json);
}

int record_one(const RecordOptions& options) {
    return record_and_report(request_of(options, 1), false);
}

int compare(const std::vector<std::string>& files, const std::string& output, bool json) {
    return print_report(with_console([&](const Observer& observer) {
                            return compare_files({files.begin(), files.end()}, output, observer);
                        }),
                        json);
}

int report(const std::string& session, bool json) {
    return print_report({open_session(session), session}, json);
}

int export_plot(const ExportPlan& plan) {
    Console console;
    run_export(plan, console.observer());
    return 0;
}

void open_window(const std::vector<std::string>& files) {
    for (const std::string& file : files) {
        if (std::error_code ignored; !std::filesystem::exists(file, ignored)) {
            throw Error("There is no command or file '" + file + "'; see `twinrun --help`.");
        }
    }
    if (files.size() > 2) {
        throw Error("The window opens one session, or compares two recordings.");
    }
    if (!has_display()) {
        throw Error(
            "There is no display for the window; `twinrun --help` lists the commands that "
            "need none.");
    }
    std::vector<std::string> command{window_program()};
    command.insert(command.end(), files.begin(), files.end());
    replace_this_process(command, {});
}

}  // namespace twinrun::cli

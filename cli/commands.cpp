#include "cli/commands.h"

#include <iostream>

#include "cli/console.h"
#include "core/base/text.h"
#include "core/process/child_process.h"
#include "core/process/programs.h"
#include "core/process/receipt.h"
#include "core/report/json.h"
#include "core/report/text_report.h"
#include "core/store/recovery.h"
#include "core/trials/run_group.h"
#include "core/workflows/export/exports.h"
#include "core/workflows/fix.h"
#include "core/workflows/record.h"

namespace twinrun::cli {
namespace {

int print_report(const Outcome& outcome, ReportOptions reporting) {
    const Results& results = outcome.results;
    const Answer answer = answer_for(results);
    std::cout << (reporting.json ? to_json(results, outcome.session) + "\n"
                                 : to_text(answer, reporting.strict))
              << std::flush;
    if (!std::cout) {
        throw Error("Cannot write the report to standard output.");
    }
    if (answer.status == Status::differs) {
        return status_diverged;
    }
    if (answer.status == Status::undecided) {
        if (reporting.json) {  // The reason would otherwise be only in the JSON.
            std::cerr << "twinrun: " << printable(answer.headline) << '\n';
        }
        return status_trouble;
    }
    if (reporting.strict && results.first_nonfinite()) {
        std::cerr << "twinrun: --strict fails, as a run has a NaN or an infinity.\n";
        return status_trouble;
    }
    if (reporting.strict && (!answer.limits.empty() || results.would_race())) {
        std::cerr
            << "twinrun: --strict fails, as something was not observed, or would race on a GPU.\n";
        return status_trouble;
    }
    return 0;
}

void print_saved_path(const Outcome& outcome) {
    if (!outcome.session.empty()) {
        const bool stopped = outcome.results.any_run_ended(Ending::stopped);
        std::cerr << printable(std::string("Saved ") + (stopped ? "the steps so far as " : "") +
                               outcome.session.string())
                  << '\n';
    }
}

/// Runs that were cut short never exit with 0. A calling script would otherwise trust steps that
/// did not run, or an older file that is still at the output's path.
int report_on_runs(const Outcome& outcome, const RecordRequest& request, ReportOptions reporting) {
    print_saved_path(outcome);
    const int status = print_report(outcome, reporting);
    if (!outcome.trouble.empty()) {
        std::cerr << "twinrun: " << printable(outcome.trouble) << '\n';
    }
    const bool is_trouble = status == 0 || (request.allows_rounding && !outcome.results.rounding)
                                ? is_cut_short(outcome.results, request) || !outcome.trouble.empty()
                                : outcome.results.any_run_ended(Ending::failed);
    return is_trouble ? status_trouble : status;
}

}  // namespace

int record_runs(const RecordOptions& options, std::size_t runs, ReportOptions reporting) {
    const RecordRequest request = request_of(options, runs);
    const Outcome outcome = record(request, Console().observer());
    return report_on_runs(outcome, request, reporting);
}

int fix(const RecordOptions& options, ReportOptions reporting) {
    const RecordRequest request = request_of(options, 2);
    const auto pairs = options.repeats ? std::optional(repeats_of(options, 0)) : std::nullopt;
    const Outcome outcome = find_fix(request, pairs, Console().observer());
    return report_on_runs(outcome, request, reporting);
}

void exec(const RecordOptions& options) {
    const KernelPlan kernels = KernelPlan::parse(options.kernels);
    const RunRequest run =
        command_runs(options.command.value_or(std::vector<std::string>()), {}, {kernels}).front();
    require_a_visible_probe(run.command);
    Environment environment = run.environment;
    environment.erase("PYTHONUNBUFFERED");  // twinrun does not read this command's output.
    ProbeSettings settings;
    settings.kernels = kernels;
    settings.schedule_seed = options.schedule_seed
                                 ? parse_whole_number(*options.schedule_seed, "--schedule-seed")
                                 : fresh_schedule_seed();
    settings.receipt = await_receipt(
        "twinrun: No kernel was switched. The command never imported torch, or hid the probe from "
        "it, as Python's -I, -E and -S, a replaced PYTHONPATH, a container and SSH do.");
    environment.merge(settings.to_environment());
    if (kernels.uses(KernelMode::shuffled)) {
        std::cerr << "twinrun: " << emulation_notice << '\n';
    }
    replace_this_process(run.command, environment);
}

int compare(const CompareRequest& request, ReportOptions reporting) {
    const Outcome outcome = compare_files(request, Console().observer());
    print_saved_path(outcome);
    const int status = print_report(outcome, reporting);
    // If the session got another name, a calling script would read the older file by mistake.
    return status == 0 && !request.output.empty() && !equivalent(outcome.session, request.output)
               ? status_trouble
               : status;
}

int report(const std::string& session, ReportOptions reporting) {
    const Outcome outcome = open_or_recover(session, {}, Console().observer());
    return print_report(outcome, reporting);
}

int export_reproducer(const std::string& session, const std::string& folder) {
    twinrun::export_reproducer(session, folder);
    std::cerr << printable("Saved " + (std::filesystem::path(folder) / "reproduce.py").string())
              << '\n';
    return 0;
}

int export_plot(const ExportPlan& plan) {
    run_export(plan, Console().observer());
    return 0;
}

void open_window(const std::vector<std::string>& files) {
    for (const std::string& file : files) {
        if (std::error_code ignored;
            !std::filesystem::exists(file, ignored) && workspaces_of(file).empty()) {
            throw Error("There is no command or file '" + file + "'; see `twinrun --help`.");
        }
    }
    if (files.size() > 2) {
        throw Error("The window opens one session, or compares two files.");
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

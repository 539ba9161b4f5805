#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.h"
#include "core/plan/catalog.h"
#include "core/trace/error.h"
#include "core/trace/text.h"
#include "core/trace/version.h"

namespace twinrun::cli {
namespace {

constexpr const char* exit_statuses = "Exit status: 0 identical (or done), 1 diverged, 2 trouble.";

std::string experiment_names() {
    std::vector<std::string> names;
    for (const ExperimentInfo& experiment : experiments()) {
        names.push_back(experiment.name);
    }
    return join(names, ", ");
}

template <class Enum>
std::string choices() {
    const auto names = names_of(Enum{});
    return join(std::vector<std::string>(names.begin(), names.end()), "|");
}

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "twinrun " + twinrun_version());
        app_.require_subcommand(1);
        app_.footer(exit_statuses);  // The commands inherit it.

        CLI::App& run = command("run", "Run twice, record and compare",
                                [this] { return run_twins(record_, json_); });
        add_record_options(run);
        option(run, "--kernels-b", record_.kernels_b, "MODES", "Other kernels for run B alone");
        run.add_flag("--parallel", record_.parallel,
                     "Run your command twice side by side, not one run after the other");
        add_json_flag(run);

        add_record_options(
            command("record", "Run once and record", [this] { return record_one(record_); }));

        CLI::App& both = command("compare", "Compare two recordings, or the runs of one session",
                                 [this] { return compare(files_, output_, json_); });
        option(both, "files", files_, "FILE",
               "One session with both runs, or two recordings, or two folders of each node's")
            .required();
        option(both, "-o,--output", output_, "FILE", "Save both runs as one session");
        add_json_flag(both);

        CLI::App& stored = command("report", "Print a session's verdict",
                                   [this] { return report(session_, json_); });
        option(stored, "session", session_, "FILE", "The session").required();
        add_json_flag(stored);

        add_export_options(command("export", "Write a plot, or the data behind it",
                                   [this] { return export_plot(export_); }));

        command("doctor", "Say what this machine can do, and what is missing", doctor);
        app_.footer("With no command, or only file names, twinrun opens its window.\n" +
                    std::string(exit_statuses));
    }

    int run(std::vector<std::string> arguments) {
        if (arguments.empty() ||
            (!arguments.front().starts_with('-') && !actions_.contains(arguments.front()))) {
            open_window(arguments);
        }
        if (const auto dashes = std::ranges::find(arguments, "--");
            dashes != arguments.end() &&
            (arguments.front() == "run" || arguments.front() == "record")) {
            record_.command.emplace(dashes + 1, arguments.end());
            arguments.erase(dashes, arguments.end());
        }
        try {
            app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
        } catch (const CLI::Success& asked_for_help) {
            return app_.exit(asked_for_help);
        } catch (const CLI::ParseError& error) {
            const auto chosen = app_.get_subcommands();
            // A mistyped option explains more than the required one that it displaced.
            const auto extras = app_.remaining(true);
            throw Error(
                (extras.empty() ? error.what() : "Did not expect '" + extras.front() + "'") +
                "; see `twinrun " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") +
                "--help`.");
        }
        return actions_.at(app_.get_subcommands().front()->get_name())();
    }

private:
    CLI::App& command(const std::string& name, const std::string& help,
                      std::function<int()> action) {
        actions_[name] = std::move(action);
        return *app_.add_subcommand(name, help);
    }

    template <class Value>
    static CLI::Option& option(CLI::App& command, const std::string& name, Value& value,
                               const std::string& placeholder, const std::string& help) {
        if constexpr (std::same_as<Value, std::optional<std::string>>) {
            const auto store = [&value](const std::string& text) { value = text; };
            return *command.add_option_function<std::string>(name, store, help)
                        ->type_name(placeholder);
        } else {
            return *command.add_option(name, value, help)->type_name(placeholder);
        }
    }

    void add_json_flag(CLI::App& command) {
        command.add_flag("--json", json_, "Print the report as one JSON object");
    }

    void add_record_options(CLI::App& command) {
        RecordOptions& to = record_;
        option(command, "experiment", to.experiment, "NAME",
               experiment_names() + "; or, last of all, your own command: -- python train.py …");
        option(command, "-o,--output", to.output, "FILE", "The session to write").required();
        option(command, "--kernels", to.kernels, "MODES",
               "stock, atomic, shuffled or deterministic, or OP=MODE,... (default: stock for your "
               "command; for experiments, atomic on a GPU and shuffled on a CPU)");
        option(command, "--schedule-seed", to.schedule_seed, "N",
               "Fix the order that the shuffled kernels draw (default: fresh)");
        option(command, "--steps", to.steps, "N", "End each run after N steps");
        option(command, "--seed", to.seed, "N", "Seed of the weights and the data (default: 0)");
        option(command, "--device", to.device, "auto|cpu|cuda", "auto takes a GPU if there is one");
        option(command, "--data", to.data, "DIR", "Train on the IDX images in this folder");
        option(command, "--set", to.assignments, "NAME=VALUE",
               "Set an option of the experiment; `twinrun doctor` lists them")
            .allow_extra_args(false);
        option(command, "--tensors", to.tensors, "auto|all|none",
               "Which steps' tensors to store in full (auto: 0, 1, 2, 4, 8, ...)");
        option(command, "--budget", to.budget, "SIZE",
               "The most that auto stores for each run (default: 256MiB)");
    }

    void add_export_options(CLI::App& command) {
        const auto add = [&](const std::string& flags, const std::string& placeholder,
                             const std::string& help) {
            const auto store = [this, name = flags.substr(flags.rfind('-') + 1)](
                                   const std::vector<std::string>& values) {
                for (const std::string& value : values) {
                    export_.set(name, value);
                }
            };
            return command.add_option_function<std::vector<std::string>>(flags, store, help)
                ->type_name(placeholder)
                ->allow_extra_args(false)
                ->expected(1);
        };
        add("session", "FILE", "The session")->required();
        add("--plot", choices<Plot>(), "What to draw")->required();
        add("-o,--output", "FILE", "A .png, .svg, .pdf or .csv file")->required();
        add("--size", "WxH", "In pixels, or with mm, cm or in (default: 900x520; A4 for summary)");
        add("--range", "FIRST:LAST", "The steps to show (default: all)");
        add("--with", "FILE", "growth: add this session's curve; may be repeated")->take_all();
        add("--series", choices<Series>(), "growth: only this curve of each session");
        add("--view", choices<LayerView>(), "layers: which tensors get a row");
        add("--step", "N", "tensor: the step (default: the first difference's)");
        add("--layer", "NAME", "tensor: the layer (default: the first that differs)");
        add("--role", "ROLE", "tensor: " + choices<Role>());
        add("--plane", "N",
            "tensor: which image of the stack (default: the one that differs most)");
        add("--difference", choices<DifferenceKind>(), "tensor: how to measure (default: ulps)");
    }

    CLI::App app_{"Finds where and why two training runs with one seed differ.", "twinrun"};
    std::map<std::string, std::function<int()>> actions_;
    RecordOptions record_;
    std::vector<std::string> files_;
    std::string session_;
    std::string output_;
    ExportPlan export_;
    bool json_ = false;
};

}  // namespace

int run(const std::vector<std::string>& arguments) {
    try {
        return CommandLine().run(arguments);
    } catch (const std::exception& error) {
        std::cerr << "twinrun: " << printable(error.what()) << '\n';
        return status_trouble;
    }
}

}  // namespace twinrun::cli

#include "cli/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/plan/catalog.h"
#include "core/process/guard.h"

namespace twinrun::cli {
namespace {

constexpr const char* exit_statuses = "Exit status: 0 identical (or done), 1 diverged, 2 trouble.";

constexpr std::array commands_with_a_target{"run", "record", "fix", "exec"};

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
        app_.footer(exit_statuses);  // Subcommands that are added below inherit this footer.

        CLI::App& run = command("run", "Run twice, record and compare",
                                [this] { return record_runs(record_, 2, reporting_); });
        add_record_options(run).required();
        add_pair_options(run,
                         "Run N copies and another seed, to see whether the difference matters");
        option(run, "--reference", record_.reference, "FILE",
               "A recording that is meant to differ, to compare the distances with");
        add_level_options(run);
        add_in_place_flag(run);
        option(run, "--stop-after", record_.stop_after, "N",
               "Run both side by side, and end them N steps after they part");
        run.add_flag("--no-zoom", record_.skips_zoom,
                     "Do not rerun to find the ops, the tensors and the cause where the runs part");
        run.add_flag("--resume", record_.resumes,
                     "Start run B from the files of run A's first checkpoint, to check a resume");
        run.add_option("--against", record_.against,
                       "Run A sees this git revision's files, and run B the working tree")
            ->type_name("REV");
        add_allow_option(run);
        add_strict_flag(run);

        CLI::App& once = command("record", "Run once and record",
                                 [this] { return record_runs(record_, 1, reporting_); });
        add_record_options(once).required();
        add_level_options(once);
        add_in_place_flag(once);
        add_json_flag(once);

        CLI::App& search = command("fix", "Find the smallest change that makes the runs identical",
                                   [this] { return fix(record_, reporting_); });
        add_record_options(search);
        add_pair_options(search,
                         "How many identical pairs in a row prove the fix (default: up to 3)");
        search.add_flag("--time", record_.times_the_fix,
                        "Measure what a step costs with the fix, in four more runs");
        add_strict_flag(search);

        CLI::App& train =
            command("exec", "Run the command after -- with these kernels; record nothing",
                    [this]() -> int { exec(record_); });
        option(train, "--kernels", record_.kernels, "MODES", "deterministic, or OP=MODE,...")
            .required();
        add_schedule_seed(train);

        CLI::App& both = command("compare", "Compare two logs, checkpoints or recordings", [this] {
            return compare(
                {{files_.begin(), files_.end()}, output_, series_, record_.allows_rounding},
                reporting_);
        });
        option(both, "files", files_, "FILE",
               "Two files or folders with one run each, or one file with both")
            .required();
        option(both, "-o,--output", output_, "FILE", "Save both runs as one session");
        option(both, "--series", series_, "NAME,...",
               "Of logs: compare just these, the loss first; A_NAME=B_NAME pairs two names")
            .delimiter(',')
            ->allow_extra_args(false);
        add_allow_option(both);
        add_json_flag(both);
        add_strict_flag(both);

        CLI::App& stored = command("report", "Print a session's verdict",
                                   [this] { return report(session_, reporting_); });
        option(stored, "session", session_, "FILE", "The session").required();
        add_json_flag(stored);
        add_strict_flag(stored);

        add_export_options(command("export", "Write a plot, the data behind it, or a reproducer",
                                   [this] { return export_something(); }));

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
            std::ranges::count(commands_with_a_target, arguments.front()) > 0) {
            record_.command.emplace(dashes + 1, arguments.end());
            arguments.erase(dashes, arguments.end());
        }
        try {
            app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
        } catch (const CLI::Success& asked_for_help) {
            return app_.exit(asked_for_help);
        } catch (const CLI::ParseError& error) {
            const auto chosen = app_.get_subcommands();
            // A mistyped option also leaves a required one missing. Report the typo, the cause.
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
        command.add_flag("--json", reporting_.json, "Print the report as one JSON object");
    }

    void add_strict_flag(CLI::App& command) {
        command.add_flag("--strict", reporting_.strict,
                         "List all that was not observed or would race on a GPU, and exit with 2, "
                         "not 0, if there is any");
    }

    void add_in_place_flag(CLI::App& command) {
        command.add_flag("--in-place", record_.is_in_place,
                         "Let your runs write the real files, and not copies beside the session");
    }

    void add_allow_option(CLI::App& command) {
        const auto allow = [this](const std::string& what) {
            if (what != "rounding") {
                throw Error("--allow takes 'rounding', and not '" + what + "'.");
            }
            record_.allows_rounding = true;
        };
        command
            .add_option_function<std::string>(
                "--allow", allow, "Exit with 0 if the runs differ by no more than rounding")
            ->type_name("rounding");
    }

    void add_level_options(CLI::App& command) {
        option(command, "--level", record_.level, "ops|layers|state",
               "How much each step records; state is cheap enough to leave on (default: ops)");
        option(command, "--detail", record_.detail, "FIRST:LAST",
               "Steps that get every op and full tensors, whatever the level");
    }

    void add_schedule_seed(CLI::App& command) {
        option(command, "--schedule-seed", record_.schedule_seed, "N",
               "Seed of the order in the shuffled kernels (default: fresh)");
    }

    void add_pair_options(CLI::App& command, const std::string& help_for_repeats) {
        option(command, "--kernels-b", record_.kernels_b, "MODES", "Other kernels for run B alone");
        option(command, "--command-b", record_.command_b, "COMMAND",
               "Run B's own command, as one argument; it may begin with NAME=VALUE");
        command.add_flag("--parallel", record_.parallel,
                         "Run your command twice side by side, not one run after the other");
        command.add_flag_function(
            "--explain,!--no-explain", [this](std::int64_t count) { record_.explain = count > 0; },
            "Run up to the origin again, and replay that op (default: for experiments)");
        option(command, "--repeats", record_.repeats, "N", help_for_repeats);
        add_json_flag(command);
    }

    /// Returns the --output option, so that the caller can make it required.
    CLI::Option& add_record_options(CLI::App& command) {
        RecordOptions& to = record_;
        option(command, "experiment", to.experiment, "NAME",
               experiment_names() + "; or, last of all, your own command: -- python train.py …");
        CLI::Option& output =
            option(command, "-o,--output", to.output, "FILE", "The session to write");
        option(command, "--kernels", to.kernels, "MODES",
               "stock, atomic, shuffled, deterministic or portable, or OP=MODE,... (default: stock "
               "for your "
               "command; for experiments, atomic on a GPU and shuffled on a CPU)");
        add_schedule_seed(command);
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
               "The limit of --tensors auto for each run (default: 256MiB)");
        return output;
    }

    void refuse_options_of_other_plots() const {
        using enum Plot;
        static const std::map<std::string, std::vector<Plot>> plots_with{
            {"--size", {loss, growth, layers, tensor, summary}},
            {"--range", {loss, growth, layers, summary}},
            {"--with", {growth, summary}},
            {"--series", {growth, summary}},
            {"--view", {layers, summary}},
            {"--step", {tensor}},
            {"--layer", {tensor}},
            {"--role", {tensor}},
            {"--plane", {tensor}},
            {"--difference", {tensor}}};
        for (const auto& [name, plots] : plots_with) {
            if (app_.get_subcommand("export")->count(name) > 0 &&
                (reproducer_ || std::ranges::count(plots, export_.plot) == 0)) {
                throw Error(name + " does nothing for " +
                            (reproducer_ ? "--reproducer" : "--plot " + name_of(export_.plot)) +
                            ".");
            }
        }
    }

    [[nodiscard]] int export_something() const {
        refuse_options_of_other_plots();
        if (reproducer_) {
            return export_reproducer(export_.session, *reproducer_);
        }
        if (export_.output.empty()) {
            throw Error("Give --plot and --output, or --reproducer; see `twinrun export --help`.");
        }
        return export_plot(export_);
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
        CLI::Option* const plot = add("--plot", choices<Plot>(), "What to draw");
        plot->needs(add("-o,--output", "FILE",
                        "A .png, .svg, .pdf or .csv file; for summary also .html or .md")
                        ->needs(plot));
        option(command, "--reproducer", reproducer_, "DIR",
               "Instead, write a script that repeats the explained op, and its inputs")
            .excludes(plot);
        add("--size", "WxH", "In pixels, or with mm, cm or in (default: 900x520; A4 for summary)");
        add("--range", "FIRST:LAST", "The steps to show (default: all)");
        add("--logged", "NAME", "loss: draw this loss or logged series instead");
        add("--with", "FILE", "growth: add this session's curve; may be repeated")->take_all();
        add("--series", choices<Series>(), "growth: only this curve of each session");
        add("--curve", "ROLE:NAME", "growth: add a layer's or a series' curve; may be repeated")
            ->take_all();
        add("--view", choices<LayerView>(), "layers: which tensors get a row");
        add("--unfold", "MODULE", "layers: unfold only this, or '*' for all; may be repeated")
            ->take_all();
        add("--rows", "FIRST:LAST", "layers: the rows to show (default: all)");
        add("--colours", "LOW:HIGH", "layers: the ends of the scale (default: those of the data)");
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
    std::vector<std::string> series_;
    std::string session_;
    std::string output_;
    ExportPlan export_;
    std::optional<std::string> reproducer_;
    ReportOptions reporting_;
};

}  // namespace

int run(const std::vector<std::string>& arguments) {
    try {
        if (arguments.size() == 2 && arguments[0] == Guard::option) {
            Guard::keep_watch(arguments[1]);
            return 0;
        }
        return CommandLine().run(arguments);
    } catch (const std::exception& error) {
        std::cerr << "twinrun: " << printable(message_of(error)) << '\n';
        return status_trouble;
    }
}

}  // namespace twinrun::cli

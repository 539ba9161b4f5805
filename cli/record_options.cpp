#include "cli/record_options.h"

#include <CLI/Error.hpp>
#include <CLI/Validators.hpp>

#include "core/base/text.h"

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

RecordRequest command_request(const RecordOptions& options,
                              const std::vector<KernelPlan>& kernels) {
    const std::uint64_t steps = options.steps ? parse_whole_number(*options.steps, "--steps") : 0;
    if (options.steps && static_cast<std::int64_t>(steps) < 1) {
        throw Error("--steps must be at least 1.");
    }
    auto runs = command_runs(options.command.value_or(std::vector<std::string>()), {}, kernels);
    if (options.command_b) {
        runs.back() = command_runs(split_command(*options.command_b), {}, {kernels.back()}).front();
    }
    RecordRequest request =
        script_request(std::move(runs), static_cast<std::int64_t>(steps), repeats_of(options, 2));
    request.takes_turns = !options.parallel;
    request.is_in_place = options.is_in_place;
    request.b_sees_what_a_wrote = options.command_b && !request.stands_for_two_machines();
    if (options.against) {
        request.resumes = options.resumes;
        request.compare_with(*options.against);
    }
    if (options.resumes) {
        if (options.parallel || options.stop_after || options.is_in_place) {
            throw Error(
                "--resume starts run B after run A, from a copy of its files; leave out "
                "--parallel, --stop-after and --in-place.");
        }
        request.resume();
    }
    return request;
}

void take_levels(const RecordOptions& options, RecordRequest& request) {
    request.levels.level = parse_enum<Level>(options.level, "level");
    if (options.detail) {
        request.levels.detail = parse_range(*options.detail, "--detail");
    }
    request.zooms = !options.skips_zoom;
    request.times_the_fix = options.times_the_fix;
    if (options.stop_after) {
        request.stop_after = parse_step(*options.stop_after, "--stop-after");
        request.takes_turns = false;  // Otherwise run A would end before run B begins.
    }
    if (options.allows_rounding && (request.levels.level < Level::ops || options.stop_after)) {
        throw Error(
            "--allow rounding needs every op of every step; leave out --level and --stop-after.");
    }
    if (options.stop_after && request.copies > 2) {
        throw Error("--repeats compares how whole runs end; leave out --stop-after.");
    }
}

}  // namespace

std::int64_t repeats_of(const RecordOptions& options, std::int64_t by_default) {
    const std::uint64_t count =
        options.repeats ? parse_whole_number(*options.repeats, "--repeats") : by_default;
    if (count < 2 || count > most_copies) {
        throw Error("--repeats must be from 2 to " + std::to_string(most_copies) + ".");
    }
    return static_cast<std::int64_t>(count);
}

RecordRequest request_of(const RecordOptions& options, std::size_t runs) {
    const auto of_a = KernelPlan::parse(options.kernels);
    const KernelPlan of_b = KernelPlan::parse(options.kernels_b);
    if (of_a.is_portable() && !of_b.others && !of_b.by_op.empty()) {
        throw Error(
            "The portable kernels replace all ops or none; give --kernels-b a mode for all ops.");
    }
    std::vector kernels{of_a, of_a.with(of_b)};
    kernels.resize(runs);
    RecordRequest request;
    if (options.command) {
        check_options_of_command(options);
        request = command_request(options, kernels);
    } else if (options.experiment.empty()) {
        throw Error(
            "Name an experiment, or give your own command after `--`, as in `-- python train.py`.");
    } else if (options.command_b || options.resumes || options.against) {
        const std::string other = options.against ? "--against" : "--command-b";
        throw Error((options.resumes ? "--resume" : other) +
                    " goes with your own command after `--`, and not with an experiment.");
    } else {
        request = experiment_request(plan_of(options), kernels, repeats_of(options, 2));
    }
    request.tensors.policy = parse_enum<TensorPolicy>(options.tensors, "tensor policy");
    take_levels(options, request);
    request.output = options.output;
    request.explains = options.explain.value_or(request.explains);
    request.allows_rounding = options.allows_rounding;
    request.reference = options.reference;
    if (options.schedule_seed) {
        request.schedule_seed = parse_whole_number(*options.schedule_seed, "--schedule-seed");
    }
    if (options.budget) {
        request.tensors.budget = parse_budget(*options.budget);
    }
    return request;
}

std::uint64_t parse_budget(std::string_view text) {
    // CLI11's sizes are whole numbers, so it is asked only for the size of one unit.
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    std::string unit(text.substr(digits.size()));
    std::erase(unit, ' ');
    const bool is_decimal = unit.size() > 1;  // "1KB" is 1000 bytes, but "1K" is 1024.
    std::string unit_size = "1 " + (unit.empty() ? "MiB" : unit);
    try {
        CLI::AsSizeValue{is_decimal}(unit_size);
        const auto count = parse_number<double>(digits);
        if (const double bytes = count.value_or(0) * std::stod(unit_size);
            count && bytes <= 0x1p53) {
            return static_cast<std::uint64_t>(bytes);
        }
    } catch (const CLI::ValidationError&) {  // NOLINT(bugprone-empty-catch): reported below.
    }
    throw Error("'" + std::string(text) + "' is no budget; give a size such as 256MiB or 2GB.");
}

}  // namespace twinrun::cli

#include "core/plan/training_plan.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/plan/catalog.h"

namespace twinrun {
namespace {

constexpr std::int64_t most_steps = 1'000'000'000;

/// Returns a canonical spelling, so that 1e-2 and 0.01 do not count as different settings.
std::string checked_value(const ExperimentOption& option, const std::string& value) {
    if (!option.choices.empty()) {
        if (std::ranges::count(option.choices, value) == 0) {
            throw Error("The option " + option.name + " must be " + join(option.choices, " or ") +
                        ", not '" + value + "'.");
        }
        return value;
    }
    const auto number = parse_number<double>(value);
    if (!number || std::isnan(*number) || *number < option.minimum || *number > option.maximum ||
        (option.whole && *number != std::floor(*number))) {
        throw Error("The option " + option.name + " must be a " + (option.whole ? "whole " : "") +
                    "number from " + format_number(option.minimum) + " to " +
                    format_number(option.maximum) + ", not '" + value + "'.");
    }
    return format_number(*number);
}

std::map<std::string, std::string> checked_options(const ExperimentInfo& experiment,
                                                   std::map<std::string, std::string> given) {
    std::map<std::string, std::string> checked;
    std::vector<std::string> names;
    for (const ExperimentOption& option : experiment.options) {
        const auto entry = given.extract(option.name);
        checked[option.name] = checked_value(option, entry ? entry.mapped() : option.default_value);
        names.push_back(option.name);
    }
    if (!given.empty()) {
        throw Error("The experiment " + experiment.name + " has no option '" +
                    given.begin()->first + "'; choose from " + join(names, ", ") + ".");
    }
    return checked;
}

}  // namespace

std::uint64_t parse_whole_number(std::string_view text, const std::string& option) {
    const auto number = parse_number<std::int64_t>(text);
    if (!number || *number < 0) {
        throw Error(option + " takes a whole number that is not negative, not '" +
                    std::string(text) + "'.");
    }
    return *number;
}

void TrainingPlan::set(std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) {
        throw Error("--set takes NAME=VALUE, not '" + std::string(assignment) + "'.");
    }
    options[std::string(assignment.substr(0, equals))] = assignment.substr(equals + 1);
}

TrainingPlan TrainingPlan::checked() const {
    const ExperimentInfo& info = find_experiment(experiment);
    TrainingPlan plan = *this;
    plan.options = checked_options(info, options);
    const std::int64_t count = plan.steps.emplace(steps.value_or(info.default_steps));
    if (count < 1 || count > most_steps) {
        throw Error("--steps must be from 1 to " + std::to_string(most_steps) + ".");
    }
    if (info.needs_cpu) {
        if (device == DeviceChoice::cuda) {
            throw Error("The experiment " + experiment + " compares CPUs; use --device cpu.");
        }
        plan.device = DeviceChoice::cpu;
    }
    if (!data.empty()) {
        if (!info.takes_data) {
            throw Error("The experiment " + experiment + " makes its own data; leave out --data.");
        }
        std::error_code unreadable;
        if (!std::filesystem::is_directory(data, unreadable)) {
            throw Error(data.string() + " is not a folder; --data takes a folder of IDX files.");
        }
        plan.data = std::filesystem::canonical(data);
    }
    return plan;
}

double TrainingPlan::number(const std::string& option) const {
    return parse_number<double>(options.at(option)).value_or(std::nan(""));
}

std::vector<std::string> TrainingPlan::to_arguments() const {
    std::vector<std::string> arguments{experiment, "--seed", std::to_string(seed), "--device",
                                       name_of(device)};
    if (steps) {
        arguments.insert(arguments.end(), {"--steps", std::to_string(*steps)});
    }
    if (!data.empty()) {
        arguments.insert(arguments.end(), {"--data", data.string()});
    }
    for (const auto& [name, value] : options) {
        arguments.insert(arguments.end(), {"--set", join({name, value}, "=")});
    }
    return arguments;
}

// Parsed without CLI11, because the trainer builds with nothing but CMake and PyTorch.
TrainingPlan TrainingPlan::from_arguments(std::span<const std::string> arguments) {
    const std::string usage =
        "Usage: twinrun-train EXPERIMENT [--steps N] [--seed N] [--device auto|cpu|cuda] "
        "[--data DIR] [--set NAME=VALUE]";
    if (arguments.size() % 2 == 0 || arguments.front().starts_with('-')) {
        throw Error(usage);
    }
    TrainingPlan plan{.experiment = arguments.front()};
    for (std::size_t at = 1; at < arguments.size(); at += 2) {
        const std::string& option = arguments[at];
        const std::string& value = arguments[at + 1];
        if (option == "--steps") {
            plan.steps = parse_whole_number(value, option);
        } else if (option == "--seed") {
            plan.seed = parse_whole_number(value, option);
        } else if (option == "--device") {
            plan.device = parse_enum<DeviceChoice>(value, "device");
        } else if (option == "--data") {
            plan.data = value;
        } else if (option == "--set") {
            plan.set(value);
        } else {
            throw Error(usage);
        }
    }
    return plan;
}

StepIndex parse_step(const std::string& text, const std::string& option) {
    return static_cast<StepIndex>(
        std::min<std::uint64_t>(parse_whole_number(text, option), StepRange{}.last));
}

StepRange parse_range(const std::string& text, const std::string& option) {
    const std::vector<std::string> ends = split(text, ':');
    StepRange range;
    if (ends.size() == 2) {
        range = {ends[0].empty() ? range.first : parse_step(ends[0], option),
                 ends[1].empty() ? range.last : parse_step(ends[1], option)};
    }
    if (ends.size() != 2 || range.first > range.last) {
        throw Error("'" + text + "' is no range of steps; give FIRST:LAST, such as 0:20.");
    }
    return range;
}

}  // namespace twinrun

#pragma once

// Describes the built-in experiments without LibTorch, for the command line and the window.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace twinrun {

/// What `--set NAME=VALUE` can change: one of `choices`, or a number if there are none.
struct ExperimentOption {
    std::string name;
    std::string title;
    std::string help;
    std::string default_value;
    std::vector<std::string> choices;
    double minimum = 0;
    double maximum = 0;
    bool whole = false;
};

struct ExperimentInfo {
    std::string name;
    std::string description;  ///< What it is and what to look for.
    std::int64_t default_steps = 0;
    std::vector<std::string> switchable_ops;  ///< The switchable ops that it calls.
    std::vector<ExperimentOption> options;
    bool takes_data = false;
    bool needs_cpu = false;

    using Strings = std::map<std::string, std::string>;

    /// Variables that run 0 (A) or run 1 (B) starts with, given the options' values.
    Strings (*environment)(const Strings& options,
                           std::size_t run) = [](const Strings&, std::size_t) { return Strings(); };
};

const std::vector<ExperimentInfo>& experiments();

/// All names, separated by commas.
std::string experiment_names();

const ExperimentInfo& find_experiment(std::string_view name);

}  // namespace twinrun

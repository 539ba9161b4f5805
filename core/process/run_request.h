#pragma once

#include "core/plan/probe_settings.h"
#include "core/plan/training_plan.h"

namespace twinrun {

struct RunRequest {
    std::vector<std::string> command;
    KernelPlan kernels;
    Environment environment;       ///< Added to this process's.
    std::filesystem::path folder;  ///< Empty for this process's.
    bool is_users_own = false;
    std::string notice;  ///< Why it will be slow to start, if it will.
    /// Its steps are read only once the ranks of all nodes have started, or it has ended.
    bool awaits_all_nodes = false;

    /// The value that the program is started with. Empty if it has none.
    [[nodiscard]] std::string variable(const std::string& name) const;

    /// Also overrides the value in a command such as `env NAME=VALUE …`.
    void set_variable(const std::string& name, const std::string& value);
};

/// Splits a command into words as a shell would. Leading assignments go to `env`. Throws if it has
/// more than words, such as a pipe.
std::vector<std::string> split_command(const std::string& text);

/// A run of a built-in experiment for each kernel plan. Throws if the plan cannot be run.
std::vector<RunRequest> training_runs(const TrainingPlan& plan,
                                      const std::vector<KernelPlan>& kernels);

/// A run of the user's command for each kernel plan, in which any Python loads the probe. Throws if
/// there is no such program or folder.
std::vector<RunRequest> command_runs(const std::vector<std::string>& command,
                                     const std::filesystem::path& folder,
                                     const std::vector<KernelPlan>& kernels);

/// Throws if the command is Python with an option that ignores PYTHONPATH or sitecustomize. A
/// recording would notice the missing probe, but `twinrun exec` records nothing and would not.
void require_a_visible_probe(const std::vector<std::string>& command);

}  // namespace twinrun

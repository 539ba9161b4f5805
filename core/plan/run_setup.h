#pragma once

#include <filesystem>

#include "core/plan/kernel_plan.h"
#include "core/trace/run.h"

namespace twinrun {

/// The settings of a run that twinrun acts on. What the run did not record stays empty.
struct RunSetup {
    explicit RunSetup(const RunInfo& run);

    /// The setting that the launcher adds if the program changed its folder after it was started.
    static constexpr const char* launch_folder_name = "started in";
    static constexpr const char* trial_name = "trial with";
    static constexpr const char* resume_name = "starts from";
    static constexpr const char* revision_name = "git revision";

    std::string command;           ///< The user's own, quoted for a shell.
    std::string experiment;        ///< Empty unless it is a built-in experiment.
    std::filesystem::path folder;  ///< Source lines are relative to it.
    std::filesystem::path launch_folder;
    std::optional<KernelPlan> kernels;  ///< Also empty if they name an unknown op or mode.
    std::string trial;                  ///< What the trial changed. Empty for the user's own run.
    bool is_to_resume = false;          ///< It is run B of `--resume`.
    std::string revision;               ///< For run A of `--against`: the commit's hash.
    bool is_python = false;

    std::string device;
    std::string cpu;
    std::string gpu;
    bool gpu_is_simulated = false;
    std::string torch_version;
    std::optional<int> threads;
    bool benchmarks_cudnn = false;
    /// PyTorch's flags for GPUs, by their names below torch.backends.
    std::vector<std::pair<std::string, bool>> backend_flags;

    std::string file;    ///< For a log or a checkpoint.
    std::string format;  ///< For a log.
};

}  // namespace twinrun

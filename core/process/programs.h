#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinrun {

/// The PyTorch of $TWINRUN_PYTHON, or else of python3 or python on the PATH, and whether a part of
/// twinrun has been built for it.
struct FoundTorch {
    std::string python;
    std::string version;
    std::filesystem::path folder;
    std::string compiler;  ///< What will build the part on its first use. Empty if it is built.
};

/// Throws if there is no PyTorch that twinrun can use, or no compiler though one is needed.
FoundTorch find_torch_for_probe();

/// How a built-in experiment is started.
struct Trainer {
    std::vector<std::string> command;  ///< The experiment's arguments follow.
    /// Empty in a build tree, whose trainer is tied to the PyTorch that it was built with.
    FoundTorch torch;
};

/// Throws as `find_torch_for_probe` does.
Trainer find_trainer();

/// twinrun itself, beside the running program.
std::filesystem::path command_program();

/// twinrun-gui, beside the running program. Throws if this build has none.
std::filesystem::path window_program();

/// The folder that goes on PYTHONPATH to load the probe. Throws if it is missing.
std::filesystem::path bootstrap_folder();

/// What a run preloads to get its private files. Throws if it is missing.
std::filesystem::path private_files_library();

/// What the built-in experiments' source lines are relative to.
std::filesystem::path project_folder();

/// Whether a window could open.
bool has_display();

}  // namespace twinrun

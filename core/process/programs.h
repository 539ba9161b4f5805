#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinrun {

/// How a built-in experiment is started.
struct Trainer {
    std::vector<std::string> command;  ///< The experiment's arguments follow.
    bool is_built = true;              ///< If not, the command first builds it, quietly.
    /// Empty in a build tree, whose trainer is tied to the PyTorch that it was built with.
    std::string torch_version;
    std::filesystem::path torch_folder;
};

/// An installed twinrun uses the PyTorch of $TWINRUN_PYTHON, or else of python3 or python on the
/// PATH. Throws if there is none that it can use.
Trainer find_trainer();

/// twinrun itself, beside the running program.
std::filesystem::path command_program();

/// It lies beside the running program. Throws if this build has none.
std::filesystem::path window_program();

/// The folder that goes on PYTHONPATH to load the probe. Throws if this build has no probe.
std::filesystem::path bootstrap_folder();

/// What the built-in experiments' source lines are relative to.
std::filesystem::path project_folder();

/// Whether a window could open.
bool has_display();

}  // namespace twinrun

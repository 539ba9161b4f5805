#pragma once

#include <filesystem>

namespace twinrun {

/// twinrun's other programs lie beside the running one. Each throws if this build has none.
std::filesystem::path trainer_program();
std::filesystem::path window_program();

/// For PYTHONPATH. Throws if this build has no probe.
std::filesystem::path bootstrap_folder();

/// Where the built-in experiments' source lines lie, if this program is still in its build folder.
std::filesystem::path project_folder();

/// Whether a window could open.
bool has_display();

}  // namespace twinrun

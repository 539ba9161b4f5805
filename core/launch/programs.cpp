#include "core/launch/programs.h"

#include <algorithm>

#include "core/plan/probe_settings.h"

namespace twinrun {
namespace {

std::filesystem::path program_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::filesystem::path sibling(const std::string& name, const std::string& needs) {
    auto path = program_folder() / name;
    if (!exists(path)) {
        throw Error("This build has no " + path.filename().string() + ", which needs " + needs +
                    "; ./run.sh builds everything.");
    }
    return path;
}

}  // namespace

std::filesystem::path trainer_program() {
    return sibling("twinrun-train", "PyTorch");
}

std::filesystem::path window_program() {
    return sibling("twinrun-gui", "Qt");
}

std::filesystem::path bootstrap_folder() {
    return sibling("../lib/twinrun/libtwinrun_probe.so", "PyTorch")
               .lexically_normal()
               .parent_path() /
           "python";
}

std::filesystem::path project_folder() {
    return program_folder().parent_path().parent_path();
}

bool has_display() {
    Environment environment = current_environment();
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                               [&](const char* name) { return !environment[name].empty(); });
}

}  // namespace twinrun

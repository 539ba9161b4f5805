#include "core/process/programs.h"

#include <sys/mman.h>

#include <algorithm>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/process/child_process.h"
#include "core/process/run_output.h"

namespace twinrun {
namespace {

namespace fs = std::filesystem;

fs::path program_folder() {
    return fs::read_symlink("/proc/self/exe").parent_path();
}

fs::path kit_folder() {
    return program_folder().parent_path() / "lib/twinrun";
}

struct Answer {
    ChildProcess::Exit exit;
    std::string last_line;  ///< Python may print warnings before it.
};

Answer ask(std::vector<std::string> command) {
    // In memory, so that it leaves nothing behind and needs no room on a disk.
    const File memory(fdopen(memfd_create("answer", MFD_CLOEXEC), "r"));
    if (!memory) {
        throw cannot("start", command.front(), describe_errno());
    }
    const fs::path output = "/proc/self/fd/" + std::to_string(fileno(memory.get()));
    const ChildProcess::Exit exit = ChildProcess(std::move(command), {}, output).wait();
    RunOutput printed(output);
    printed.read(true);
    const auto lines = printed.last_lines();
    return {exit, lines.empty() ? "" : lines.back()};
}

fs::path trainer_script() {
    return bootstrap_folder() / "twinrun_train.py";
}

/// Empty if that Python is missing or has no PyTorch. Throws if its PyTorch cannot be used.
std::optional<FoundTorch> torch_of(const std::string& python, const std::string& product) {
    fs::path program;
    try {
        program = find_program(python, {});
    } catch (const Error&) {
        return std::nullopt;
    }
    const Answer answer = ask({program, trainer_script(), "--locate", product});
    if (answer.exit.status == 2) {
        throw Error(answer.last_line);
    }
    const std::vector<std::string> fields = split(answer.last_line, '\t');
    if (!answer.exit.succeeded() || fields.size() != 3) {
        return std::nullopt;
    }
    return FoundTorch{program, fields[0], fields[1], fields[2] == "-" ? "" : fields[2]};
}

/// The product is the name of a file in the kit.
FoundTorch find_torch(const std::string& product) {
    if (const std::string chosen = current_environment()["TWINRUN_PYTHON"]; !chosen.empty()) {
        if (const auto torch = torch_of(chosen, product)) {
            return *torch;
        }
        throw Error(
            "TWINRUN_PYTHON is " + chosen +
            ", which is not a Python with PyTorch; set it to one with PyTorch 2.8 or newer.");
    }
    for (const char* const python : {"python3", "python"}) {
        if (const auto torch = torch_of(python, product)) {
            return *torch;
        }
    }
    throw Error(
        "This needs PyTorch 2.8 or newer, and no Python on the PATH has it; run "
        "`pip install torch` in an active environment, or set TWINRUN_PYTHON to a Python with it.");
}

}  // namespace

FoundTorch find_torch_for_probe() {
    return find_torch("libtwinrun_probe.so");
}

Trainer find_trainer() {
    if (const fs::path in_build_tree = program_folder() / "twinrun-train"; exists(in_build_tree)) {
        return {.command = {in_build_tree}};
    }
    const FoundTorch torch = find_torch("twinrun-train");
    return {{torch.python, trainer_script()}, torch};
}

fs::path command_program() {
    return program_folder() / "twinrun";
}

fs::path window_program() {
    fs::path program = program_folder() / "twinrun-gui";
    if (!exists(program)) {
        throw Error(
            "This twinrun was built without Qt, so it has no window and draws no pictures; "
            "`twinrun export S.h5 --plot summary -o report.html` shows the plots in a browser.");
    }
    return program;
}

fs::path bootstrap_folder() {
    if (!exists(kit_folder() / "kit.json")) {
        throw Error("There is no probe in " + kit_folder().string() +
                    " to record with; install twinrun again.");
    }
    return kit_folder() / "python";
}

fs::path private_files_library() {
    fs::path library = kit_folder() / "libtwinrun_files.so";
    if (!exists(library)) {
        throw Error(
            library.string() +
            " is missing, and runs need it to keep your files safe; install twinrun again.");
    }
    return library;
}

fs::path project_folder() {
    return kit_folder() / "source";
}

bool has_display() {
    Environment environment = current_environment();
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                               [&](const char* name) { return !environment[name].empty(); });
}

}  // namespace twinrun

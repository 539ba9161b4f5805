#include <iostream>

#include "cli/commands.h"
#include "core/launch/child_process.h"
#include "core/launch/programs.h"
#include "core/plan/catalog.h"
#include "core/plan/switchable_ops.h"
#include "core/trace/text.h"
#include "core/trace/version.h"

namespace twinrun::cli {
namespace {

/// Lets a sibling program describe itself, which also proves that its libraries load.
void describe(const char* part, std::filesystem::path (*program)(), const Environment& additions) {
    try {
        std::cout << std::flush;
        const auto exit = ChildProcess({program(), "--describe"}, additions).wait();
        if (!exit.succeeded()) {
            std::cout << part << ": broken. " << program().string() << " " << exit.describe()
                      << "; ./run.sh builds it again.\n";
        }
    } catch (const Error& error) {
        std::cout << part << ": missing. " << error.what() << '\n';
    }
}

}  // namespace

int doctor() {
    std::cout << "twinrun: " << twinrun_version() << '\n';
    describe("Trainer", trainer_program, {});
    describe("Window", window_program, {{"QT_QPA_PLATFORM", "offscreen"}});
    try {
        std::cout << "Probe for your own scripts: " << bootstrap_folder().parent_path().string()
                  << '\n';
    } catch (const Error& error) {
        std::cout << "missing. " << error.what() << '\n';
    }
    std::cout << "Display: "
              << (has_display() ? "yes" : "none (everything but the window works without one)")
              << "\n\nExperiments and their options (--set NAME=VALUE; the first value is the "
                 "default):\n";
    for (const ExperimentInfo& experiment : experiments()) {
        std::cout << "  " << experiment.name << ": " << experiment.description << '\n';
        for (const ExperimentOption& option : experiment.options) {
            std::cout << "    " << option.name << "="
                      << (option.choices.empty() ? option.default_value : join(option.choices, "|"))
                      << "  " << option.help << '\n';
        }
    }
    std::cout << "\nSwitchable kernels (--kernels OP=MODE):\n";
    for (const SwitchableOp& op : switchable_ops()) {
        std::cout << "  " << op.name << '\n';
    }
    std::cout << "\nOps for which OP=deterministic turns on PyTorch's own setting:\n";
    for (const std::string& op : delegated_ops()) {
        std::cout << "  " << op << '\n';
    }
    return 0;
}

}  // namespace twinrun::cli

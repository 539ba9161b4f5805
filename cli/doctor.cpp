#include <iostream>

#include "cli/commands.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/plan/catalog.h"
#include "core/plan/switchable_ops.h"
#include "core/private_files/call_filter.h"
#include "core/process/child_process.h"
#include "core/process/programs.h"
#include "core/process/run_request.h"

namespace twinrun::cli {
namespace {

/// Runs another twinrun program with --describe, which also proves that its libraries load.
void let_describe(const char* part, std::vector<std::string> command,
                  const Environment& additions) {
    command.emplace_back("--describe");
    std::cout << std::flush;
    if (const auto exit = ChildProcess(command, additions).wait(); !exit.succeeded()) {
        std::cout << part << ": broken. `" << quote_command(command) << "` " << exit.describe()
                  << "; install or build twinrun again.\n";
    }
}

void describe_first_use(const char* part, const FoundTorch& torch) {
    std::cout << part << ": not built for PyTorch " << torch.version
              << " yet. Its first use compiles it with " << torch.compiler
              << ", once, which takes a few minutes.\n";
}

void describe_trainer(const char* part) {
    const Trainer trainer = find_trainer();
    if (trainer.torch.compiler.empty()) {
        let_describe(part, trainer.command, {});
    } else {
        describe_first_use(part, trainer.torch);
    }
}

void describe_window(const char* part) {
    let_describe(part, {window_program()}, {{"QT_QPA_PLATFORM", "offscreen"}});
}

void describe_probe(const char* part) {
    const std::filesystem::path kit = bootstrap_folder().parent_path();
    std::cout << "Kit: " << kit.string() << '\n';
    const FoundTorch torch = find_torch_for_probe();
    std::cout << "Python: " << torch.python << ", with PyTorch " << torch.version << " in "
              << torch.folder.string() << '\n';
    if (torch.compiler.empty()) {
        std::cout << part << ": ready for this PyTorch; no compiler is needed.\n";
    } else {
        describe_first_use(part, torch);
    }
}

void describe_private_files(const char* part) {
    private_files_library();
    if (why_no_supervisor().empty()) {
        std::cout << part << ": ready; runs leave your files as they are.\n";
    } else {
        std::cout << part << ": only for writes through the C library, since "
                  << why_no_supervisor() << ". twinrun makes no runs of its own here.\n";
    }
}

void check(const char* part, void (*describe)(const char*)) {
    try {
        describe(part);
    } catch (const Error& error) {
        std::cout << part << ": missing. " << error.what() << '\n';
    }
}

}  // namespace

int doctor() {
    std::cout << "twinrun: " << twinrun_version() << '\n';
    check("Probe for your own scripts", describe_probe);
    check("Trainer", describe_trainer);
    check("Window", describe_window);
    check("Private files", describe_private_files);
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

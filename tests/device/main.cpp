// The parts of scripts/device_check.sh that need C++.

#include <fstream>
#include <iostream>

#include "core/plan/switchable_ops.h"
#include "core/probe/read/devices.h"
#include "kernels/device/cuda/compiler.h"
#include "tests/device/benchmark.h"
#include "tests/device/fingerprint_checks.h"
#include "tests/device/gpu_kernels.h"
#include "tests/device/kernel_checks.h"
#include "tests/support/compare_runs.h"

namespace twinrun::test {
namespace {

constexpr std::string_view crowded_cells = "crowded-cells";

c10::Device device_named(const std::string& name) {
    const c10::Device device(name == "cuda" ? "cuda:0" : name);
    if (!probe::executor_for(device)) {
        throw Error("There is no GPU to check: " + probe::why_no_kernels(device) + ".");
    }
    return device;
}

/// Runs every check, whatever becomes of those before it: a real GPU is seldom at hand.
class Checks {
public:
    void run(const std::string& name, const std::function<void()>& check) {
        try {
            check();
            std::cout << "ok  " << name << '\n' << std::flush;
        } catch (const std::exception& error) {
            std::cerr << "FAILED  " << name << ": " << error.what() << '\n';
            ++failures_;
        }
    }

    void require_success() const {
        if (failures_ > 0) {
            throw std::runtime_error(std::to_string(failures_) + " failed");
        }
    }

private:
    int failures_ = 0;
};

/// Writes each kernel's PTX and machine code for an H100, whichever card is installed.
void write_compiled_kernels(const std::filesystem::path& folder) {
    device_named("cuda");
    for_each_gpu_kernel([&]<class Kernel>(std::type_identity<Kernel> /*kernel*/) {
        const auto type = kernels::cuda::KernelType::of<Kernel>();
        const auto [ptx, machine_code] = kernels::cuda::compile(type, 90);
        std::ofstream(folder / (type.entry_name() + ".ptx")) << ptx.c_str();
        std::ofstream(folder / (type.entry_name() + ".cubin"), std::ios::binary) << machine_code;
    });
}

/// Prints the report and its first difference as "name value" lines, which twins.py reads.
void print_report(const Report& report) {
    std::cout << "verdict " << name_of(report.verdict) << "\nsteps " << report.steps_compared
              << "\nops " << report.recordings()->ops_compared << "\nharmless "
              << report.recordings()->harmless.size() << "\norigins " << report.origins.size()
              << '\n';
    if (!report.origins.empty()) {
        const Finding& first = report.origins.front();
        std::cout << "step " << first.step << "\nphase "
                  << name_of(first.phase.value_or(Phase::setup)) << "\nop " << first.op
                  << "\nsource " << first.users_line() << "\ncause " << name_of(first.cause)
                  << "\nsymptom " << name_of(first.evidence.symptom) << '\n';
    }
}

/// Prints the number of ops in the journal's last whole step.
void print_op_count(const std::filesystem::path& path) {
    JournalReader journal(path);
    std::size_t count = 0;
    while (const auto step = journal.next()) {
        count = step->is_tail ? count : step->ops.size();
    }
    std::cout << count << '\n';
}

void run(const std::vector<std::string>& words) {
    Checks checks;
    const auto is = [&](const char* command, std::size_t arguments) {
        return words.size() == arguments + 1 && words[0] == command;
    };
    if (is("fingerprints", 1)) {
        checks.run("fingerprints", [&] { check_fingerprints(device_named(words[1])); });
    } else if (is("names", 0)) {
        for (const SwitchableOp& op : switchable_ops()) {
            std::cout << op.name << '\n';
        }
        std::cout << crowded_cells << '\n';
    } else if (words.size() > 3 && words[0] == "kernels") {
        const c10::Device device = device_named(words[1]);
        for (const std::string& name : std::span(words).subspan(3)) {
            checks.run(name, [&] {
                name == crowded_cells ? check_crowded_cells(device)
                                      : check_switchable_op(name, device, std::stoi(words[2]));
            });
        }
    } else if (is("large", 1)) {
        checks.run("the benchmark's sizes", [&] { check_thread_counts(device_named(words[1])); });
    } else if (is("huge", 1)) {
        const c10::Device device = device_named(words[1]);
        checks.run("a fingerprint beyond 2^31 elements", [&] { check_huge_fingerprint(device); });
        checks.run("kernels beyond 2^31 elements", [&] { check_huge_tensors(device); });
    } else if (is("benchmark", 1)) {
        print_benchmarks(device_named(words[1]));
    } else if (is("compile", 1)) {
        write_compiled_kernels(words[1]);
    } else if (is("ops", 1)) {
        print_op_count(words[1]);
    } else if (is("compare", 2)) {
        print_report(compare_journals(words[1], words[2]));
    } else {
        throw std::invalid_argument(
            "Usage: twinrun-device-check fingerprints|large|huge|benchmark DEVICE, names, kernels "
            "DEVICE CASES NAME…, compile FOLDER, ops JOURNAL, or compare JOURNAL JOURNAL");
    }
    checks.require_success();
}

}  // namespace
}  // namespace twinrun::test

int main(int argc, char** argv) try {
    twinrun::test::run({argv + 1, argv + argc});
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

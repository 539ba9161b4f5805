#include "tests/device/benchmark.h"

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <c10/util/ScopeExit.h>

#include <chrono>
#include <iomanip>
#include <iostream>

#include "core/probe/read/devices.h"
#include "core/probe/read/tensor_reader.h"
#include "tests/device/kernel_case.h"

namespace twinrun::test {
namespace {

using kernels::Executor;

using Work = std::function<void()>;

/// The simulated GPU's times mean nothing, so it runs one small round, only to test the benchmark.
bool is_simulated(const Executor& executor) {
    return executor.is_cuda() && probe::usable_gpus().gpus.at(0).name.starts_with("Simulated");
}

/// The median milliseconds of each piece of work. They take turns for a second and a half, so that
/// a busy machine slows them alike.
std::vector<double> times_of(const Executor& executor, const std::vector<Work>& pieces) {
    using Clock = std::chrono::steady_clock;
    std::vector<std::vector<double>> times(pieces.size());
    const auto enough = Clock::now() + std::chrono::milliseconds(1500);
    while (is_simulated(executor) ? times.front().empty()
                                  : times.front().size() < 5 || Clock::now() < enough) {
        for (std::size_t index = 0; index < pieces.size(); ++index) {
            const auto start = Clock::now();
            pieces[index]();
            if (executor.is_cuda()) {
                kernels::cuda::synchronize(executor);
            }
            times[index].push_back(
                std::chrono::duration<double, std::milli>(Clock::now() - start).count());
        }
    }
    std::vector<double> medians;
    for (std::vector<double>& of_one : times) {
        std::ranges::sort(of_one);
        medians.push_back(of_one[of_one.size() / 2]);
    }
    return medians;
}

void run_with_pytorchs_deterministic_setting(const KernelCase& call) {
    at::globalContext().setDeterministicFillUninitializedMemory(false);
    at::globalContext().setDeterministicAlgorithms(true, false);
    const auto restore =
        c10::make_scope_exit([] { at::globalContext().setDeterministicAlgorithms(false, false); });
    static_cast<void>(call.run_dispatched());
}

bool pytorch_has_deterministic_kernel(const KernelCase& call) try {
    run_with_pytorchs_deterministic_setting(call);
    return true;
} catch (const c10::Error&) {
    return false;
}

void read_tensors_once(const KernelCase& call) {
    // The second argument of many backward ops is there only for its shape.
    const bool has_shape_argument =
        call.op.ends_with("_backward") && call.op.find("grid") == std::string::npos;
    for (std::size_t index = 0; index < call.arguments.size(); ++index) {
        if (call.arguments[index].isTensor() && (index != 1 || !has_shape_argument)) {
            call.arguments[index].toTensor().sum();
        }
    }
}

void print_kernels(c10::Device device, const Executor& executor) {
    // On a GPU the kernel to match is the racing one, and on a CPU the deterministic one.
    std::cout
        << "| Op | Case | Read once | PyTorch | PyTorch, deterministic | twinrun | Speed-up |\n"
           "|---|---|--:|--:|--:|--:|--:|\n";
    for (const KernelCase& on_cpu : benchmark_cases()) {
        const KernelCase call = on_cpu.as(c10::kFloat, device);
        std::vector<Work> pieces{[&] { read_tensors_once(call); },
                                 [&] { static_cast<void>(call.run(executor, {})); },
                                 [&] { static_cast<void>(call.run_dispatched()); }};
        const bool has_deterministic = pytorch_has_deterministic_kernel(call);
        if (has_deterministic) {
            pieces.emplace_back([&] { run_with_pytorchs_deterministic_setting(call); });
        }
        const std::vector<double> times = times_of(executor, pieces);
        std::cout << "| `" << call.op.substr(call.op.rfind(':') + 1) << "` | " << call.label
                  << " | " << times[0] << " | " << times[2] << " | ";
        if (has_deterministic) {
            std::cout << times[3];
        } else {
            std::cout << "none";
        }
        std::cout << " | " << times[1] << " | "
                  << (executor.is_cuda() ? times[2] : times.back()) / times[1] << " |\n";
    }
}

void print_fingerprints(c10::Device device, const Executor& executor) {
    // The tensor is too large for a GPU's cache, and makes the final wait negligible.
    const std::int64_t side = executor.is_cuda() && !is_simulated(executor) ? 16'384 : 4096;
    std::cout
        << "| Fingerprint of " << side << "x" << side
        << " float32 | Read once | Hash | Hash and sketch | Copy | Hash, of a copy's bandwidth |\n"
           "|---|--:|--:|--:|--:|--:|\n";
    const at::Tensor values = at::randn({side, side}, device);
    const at::Tensor copy = values.clone();
    using probe::Use;
    probe::TensorReader reader;
    for (const at::Tensor& tensor : {values, values.t()}) {
        const auto read = [&](Use use) {
            reader.read(tensor, {.use = use, .is_sketched = use == Use::layer});
            reader.finish_step();
        };
        std::cout << (tensor.is_contiguous() ? "| contiguous" : "| transposed");
        const std::vector<double> times =
            times_of(executor, {[&] { tensor.sum(); }, [&] { read(Use::input); },
                                [&] { read(Use::layer); }, [&] { copy.copy_(values); }});
        for (const double time : times) {
            std::cout << " | " << time;
        }
        std::cout << " | " << times[3] / (2 * times[1]);  // A copy moves each byte twice.
        std::cout << " |\n";
    }
}

}  // namespace

void print_benchmarks(c10::Device device) {
    const Executor executor = probe::executor_for(device).value_or(Executor{});
    std::cout << std::fixed << std::setprecision(device.is_cuda() ? 3 : 2) << "\nMilliseconds on "
              << (device.is_cuda() ? probe::usable_gpus().gpus.at(0).name
                                   : std::to_string(executor.cpu_threads) + " CPU threads")
              << ":\n\n";
    print_kernels(device, executor);
    std::cout << '\n';
    print_fingerprints(device, executor);
    std::cout << '\n';
}

}  // namespace twinrun::test

#include "core/probe/record/gpu_settings.h"

#include <ATen/Context.h>
#include <torch/version.h>

#include "core/base/text.h"
#include "core/probe/read/devices.h"

namespace twinrun::probe {
namespace {

/// Through a function like `cublasGetProperty`, which gives the major, minor and patch number.
std::string version_by_parts(const char* function) {
    auto* const get = reinterpret_cast<int (*)(int, int*)>(find_cuda_function(function));
    std::vector<std::string> parts;
    for (int part = 0, number = 0; get != nullptr && part < 3 && get(part, &number) == 0; ++part) {
        parts.push_back(std::to_string(number));
    }
    return parts.empty() ? "unknown" : join(parts, ".");
}

/// Through a function like `ncclGetVersion`, which gives one number.
std::string version_as_number(const char* function) {
    auto* const get = reinterpret_cast<int (*)(int*)>(find_cuda_function(function));
    int number = 0;
    return get != nullptr && get(&number) == 0 ? std::to_string(number) : "unknown";
}

/// PyTorch 2.10 turned this flag into a choice of three, whose first is the former `true`.
template <class Option>
Setting reduction(std::string name, Option option) {
    if constexpr (std::is_same_v<Option, bool>) {
        return flag(std::move(name), option);
    } else {
        constexpr std::array values{"on", "off", "off, without split-K"};
        return {std::move(name), values.at(static_cast<std::size_t>(option)), true};
    }
}

std::string attention_backends() {
    const at::Context& context = at::globalContext();
    std::vector<std::string> names;
    for (const auto& [name, is_on] : {std::pair("cudnn", context.userEnabledCuDNNSDP()),
                                      {"efficient", context.userEnabledMemEfficientSDP()},
                                      {"flash", context.userEnabledFlashSDP()},
                                      {"math", context.userEnabledMathSDP()}}) {
        if (is_on) {
            names.emplace_back(name);
        }
    }
    return join(names, ", ");
}

}  // namespace

Setting flag(std::string name, bool on, bool picks_kernels) {
    return {std::move(name), on ? "on" : "off", picks_kernels};
}

// The older getters, such as allowTF32CuBLAS, throw once a program has used the newer settings.
std::string float32_precision(const std::string& backend, const std::string& op) {
    const at::Context& context = at::globalContext();
#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 10
    const std::string precision =
        at::precision2str(context.float32Precision(at::str2backend(backend), at::str2op(op)));
#elif TORCH_VERSION_MINOR == 9
    const std::string precision = context.float32Precision(backend, op);
#else
    const bool is_tf32 = backend == "cuda" &&
                         (op == "matmul" ? context.allowTF32CuBLAS() : context.allowTF32CuDNN());
    const std::string precision = is_tf32 ? "tf32" : "ieee";
#endif
    return precision == "none" ? "ieee" : precision;
}

std::vector<Setting> gpu_settings(c10::Device device) {
    at::Context& context = at::globalContext();
    const kernels::cuda::Devices& devices = kernels::cuda::find_devices();
    const int index = std::max<int>(device.index(), 0);
    const bool is_known = index < std::ssize(devices.gpus);
    const auto allows_tf32 = [](const char* op) { return float32_precision("cuda", op) == "tf32"; };
    return {{"gpu", is_known ? devices.gpus[index].name : "unknown", true},
            {"driver", is_known ? devices.driver : "unknown", true},
            {"cuda", version_as_number("cudaRuntimeGetVersion"), true},
            {"cublas", version_by_parts("cublasGetProperty"), true},
            {"cudnn", version_by_parts("cudnnGetProperty"), true},
            {"nccl", version_as_number("ncclGetVersion")},
            {"blas library", at::BlasBackendToString(context.blasPreferredBackend()), true},
            {"attention backends", attention_backends(), true},
            flag("cudnn.enabled", context.userEnabledCuDNN()),
            flag("cudnn.deterministic", context.deterministicCuDNN()),
            flag("cudnn.benchmark", context.benchmarkCuDNN()),
            flag("cudnn.allow_tf32", allows_tf32("conv")),
            flag("cudnn.rnn.allow_tf32", allows_tf32("rnn")),
            flag("matmul.allow_tf32", allows_tf32("matmul")),
            flag("matmul.allow_fp16_accumulation", context.allowFP16AccumulationCuBLAS()),
            reduction("matmul.allow_fp16_reduced_precision_reduction",
                      context.allowFP16ReductionCuBLAS()),
            reduction("matmul.allow_bf16_reduced_precision_reduction",
                      context.allowBF16ReductionCuBLAS())};
}

}  // namespace twinrun::probe

#include "core/plan/run_setup.h"

#include "core/base/text.h"

namespace twinrun {

RunSetup::RunSetup(const RunInfo& run) {
    const auto value_of = [&](std::string_view name) {
        const auto found = std::ranges::find(run.settings, name, &Setting::name);
        return found == run.settings.end() ? "" : found->value;
    };
    command = value_of("command");
    experiment = value_of("experiment");
    trial = value_of(trial_name);
    is_to_resume = !value_of(resume_name).empty();
    revision = value_of(revision_name);
    is_python = !value_of("python").empty();
    folder = value_of("folder");
    launch_folder = value_of(value_of(launch_folder_name).empty() ? "folder" : launch_folder_name);
    try {
        kernels = KernelPlan::parse(value_of("kernels"));
    } catch (const Error&) {
        kernels.reset();  // The session can still be viewed, though not run again.
    }

    device = value_of("device");
    cpu = value_of("cpu");
    gpu = value_of("gpu");
    gpu_is_simulated = gpu.starts_with("Simulated");
    torch_version = value_of("torch");
    threads = parse_number<int>(value_of("threads"));
    benchmarks_cudnn = value_of("cudnn.enabled") == "on" && value_of("cudnn.benchmark") == "on";
    for (const std::string flag :
         {"cudnn.enabled", "cudnn.deterministic", "cudnn.benchmark", "cudnn.allow_tf32",
          "matmul.allow_tf32", "matmul.allow_fp16_accumulation",
          "matmul.allow_fp16_reduced_precision_reduction",
          "matmul.allow_bf16_reduced_precision_reduction"}) {
        if (const std::string value = value_of(flag); !value.empty()) {
            backend_flags.emplace_back((flag.starts_with("matmul") ? "cuda." : "") + flag,
                                       value == "on");
        }
    }

    file = value_of("file");
    format = value_of("format");
}

}  // namespace twinrun

#include "core/probe/record/run_settings.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <torch/version.h>

#include <algorithm>
#include <fstream>

#include "core/base/version.h"
#include "core/plan/numerics_variables.h"
#include "core/plan/run_setup.h"
#include "core/probe/record/gpu_settings.h"

namespace twinrun::probe {
namespace {

std::string cpu_name() {
    std::ifstream cpus("/proc/cpuinfo");
    for (std::string line; std::getline(cpus, line);) {
        if (const std::size_t colon = line.find(": ");
            line.starts_with("model name") && colon != std::string::npos) {
            return line.substr(colon + 2);
        }
    }
    return "unknown";
}

/// Versions, hardware and PyTorch's flags as they are now.
std::vector<Setting> machine_settings(c10::Device device) {
    const at::Context& context = at::globalContext();
    // In a GPU run the CPU's settings choose no kernel, so they must not be blamed for a race.
    const bool on_cpu = device.is_cpu();
    std::vector<Setting> settings{
        {"twinrun", twinrun_version()},
        {"torch", TORCH_VERSION, true},
        {"device", c10::DeviceTypeName(device.type(), true), true},
        {"cpu", cpu_name(), on_cpu},
        {"cpu instructions", at::get_cpu_capability(), on_cpu},
        {"threads", std::to_string(at::get_num_threads()), on_cpu},
        flag("deterministic algorithms", context.deterministicAlgorithms()),
        {"default dtype", std::string(c10::get_default_dtype().name())},
        flag("mkldnn.enabled", context.userEnabledMkldnn(), on_cpu)};
    for (const std::string op : {"matmul", "conv", "rnn"}) {
        // Full precision is not listed, so that it equals older recordings without this setting.
        if (const std::string precision = float32_precision("mkldnn", op);
            on_cpu && precision != "ieee") {
            settings.push_back({"mkldnn." + op + ".fp32_precision", precision, true});
        }
    }
    if (device.is_cuda()) {
        std::ranges::move(gpu_settings(device), std::back_inserter(settings));
    }
    return settings;
}

}  // namespace

std::vector<Setting> numerics_variables(const Environment& environment, c10::Device device) {
    std::vector<Setting> settings;
    for (const auto& [name, value] : environment) {
        const bool for_cpu = picks_cpu_kernels(name);
        const bool for_gpu = picks_gpu_kernels(name);
        // These pick no op's kernel, but the order in which a collective adds.
        const bool for_collectives = !device.is_cpu() && name.starts_with("NCCL_");
        if (for_cpu || for_gpu || for_collectives || name == "PYTHONHASHSEED") {
            settings.push_back({name, value, device.is_cpu() ? for_cpu : for_gpu});
        }
    }
    return settings;
}

RunInfo with_probe_settings(RunInfo info, const ProbeSettings& settings, c10::Device device) {
    info.schedule_seed = settings.schedule_seed;
    info.follows_its_twin = settings.twins_turn[1] > 0;
    info.planned_steps = std::max(info.planned_steps, settings.steps);
    info.settings.push_back(
        {"kernels", KernelPlan{KernelMode::stock}.with(settings.kernels).text()});
    if (!settings.trial.empty()) {
        info.settings.push_back({RunSetup::trial_name, settings.trial});
    }
    if (!settings.revision.empty()) {
        info.settings.push_back({RunSetup::revision_name, settings.revision});
    }
    if (settings.is_to_resume) {
        info.settings.push_back({RunSetup::resume_name, "run A's first checkpoint"});
    }
    for (const auto& more :
         {machine_settings(device), numerics_variables(current_environment(), device)}) {
        info.settings.insert(info.settings.end(), more.begin(), more.end());
    }
    // The program's libraries come first, and one of them may have a setting's name.
    for (auto each = info.settings.begin(); each != info.settings.end(); ++each) {
        if (std::ranges::count(each, info.settings.end(), each->name, &Setting::name) > 1) {
            each->name += " (library)";
        }
    }
    return info;
}

}  // namespace twinrun::probe

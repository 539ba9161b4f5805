#include "core/experiments/trainer.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <sched.h>
#include <torch/version.h>

#include <algorithm>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/experiments/experiment.h"
#include "core/probe/probe.h"
#include "core/probe/read/devices.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun {
namespace {

StepFunction build_experiment(ExperimentSetup& setup) {
    static const std::map<std::string, StepFunction (*)(ExperimentSetup&)> all{
        {"interpolate", interpolate_experiment},
        {"blurpool", blurpool_experiment},
        {"convtranspose", convtranspose_experiment},
        {"maxunpool", maxunpool_experiment},
        {"avgpool", avgpool_experiment}};
    return all.at(setup.plan.experiment)(setup);
}

c10::Device choose_device(DeviceChoice choice) {
    if (choice == DeviceChoice::cpu) {
        return c10::kCPU;
    }
    const c10::Device gpu(c10::kCUDA, 0);
    if (probe::executor_for(gpu)) {
        return gpu;
    }
    if (choice == DeviceChoice::cuda) {
        throw Error("There is no GPU to run on (" + probe::why_no_kernels(gpu) +
                    "); use --device cpu.");
    }
    return c10::kCPU;
}

/// Takes half the cores, because the two runs go side by side and OpenMP crawls when it has more
/// threads than cores. A single run uses the same number, since the thread count changes the order
/// of sums.
void choose_threads() {
    cpu_set_t cores;
    if (!current_environment().contains("OMP_NUM_THREADS") &&
        sched_getaffinity(0, sizeof(cores), &cores) == 0) {
        at::set_num_threads(std::clamp(CPU_COUNT(&cores) / 2, 1, 4));
    }
}

RunInfo describe(const TrainingPlan& plan) {
    RunInfo info{.command = plan.to_arguments(),
                 .settings = {{"experiment", plan.experiment},
                              {"seed", std::to_string(plan.seed)},
                              {"data", plan.data.empty() ? "generated" : plan.data.string()}},
                 .planned_steps = plan.steps.value_or(0)};
    info.command.insert(info.command.begin(), "twinrun-train");
    for (const auto& [name, value] : plan.options) {
        info.settings.push_back({name, value});
    }
    return info;
}

}  // namespace

std::vector<probe::StateTensor> train(const TrainingPlan& plan, ProbeSettings settings,
                                      const LossListener& on_loss) {
    const TrainingPlan checked = plan.checked();
    const c10::Device device = choose_device(checked.device);
    SceneMaker scenes(checked.seed, checked.data);
    if (!settings.kernels.others) {
        settings.kernels.others = device.is_cuda() ? KernelMode::atomic : KernelMode::shuffled;
    }
    choose_threads();
    // cuDNN is made deterministic, so that only twinrun's switchable kernels can race.
    at::globalContext().setDeterministicCuDNN(true);
    at::globalContext().setBenchmarkCuDNN(false);
    at::manual_seed(plan.seed);

    const RunInfo info = describe(checked);
    probe::Recording recording(settings, info, device);
    ExperimentSetup setup{checked, Network(device), {std::move(scenes), device}};
    const StepFunction step = build_experiment(setup);
    for (StepIndex index = 0; index < info.planned_steps; ++index) {
        const at::Tensor loss = step();
        if (on_loss && loss.defined()) {
            const probe::ProbesOwnOps own_ops;
            on_loss(index, loss.item<double>());
        }
    }
    recording.finish();
    return setup.network.state();
}

std::string describe_trainer() {
    const kernels::cuda::Devices& devices = probe::usable_gpus();
    const auto names = collect(devices.gpus, &kernels::cuda::Gpu::name);
    return "PyTorch: " TORCH_VERSION "\nCPU instructions: " + at::get_cpu_capability() + "\nGPU: " +
           (names.empty() ? "none (" + devices.why_none + ")"
                          : join(names, ", ") + "\nDriver: " + devices.driver) +
           "\n";
}

}  // namespace twinrun

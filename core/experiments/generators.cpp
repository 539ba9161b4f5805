// convtranspose and maxunpool: image-to-image nets that are only run forward, with no loss and no
// optimizer. A step is one image.

#include <ATen/core/grad_mode.h>
#include <ATen/ops/max_pool2d_with_indices.h>
#include <ATen/ops/max_unpool2d.h>

#include "core/experiments/experiment.h"
#include "core/probe/probe.h"

namespace twinrun {
namespace {

constexpr std::int64_t image_size = 64;

StepFunction run_forward(ExperimentSetup& setup, const Layer& model) {
    return [&setup, model] {
        const at::NoGradGuard no_training;
        model(setup.batches.random_crops(1, image_size).images);
        probe::end_step();
        return at::Tensor();
    };
}

}  // namespace

StepFunction convtranspose_experiment(ExperimentSetup& setup) {
    Network& network = setup.network;
    const auto kernel = static_cast<std::int64_t>(setup.plan.number("kernel"));
    const Layer model = in_sequence({
        network.block("encode0", {Scene::channels, 16}),
        network.block("encode1", {.in = 16, .out = 32, .stride = 2}),
        network.block("encode2", {32, 32}),
        network.convolution("bottleneck", {32, 32, 1, true}),
        network.transposed_convolution("decode.deconv", {32, 16, kernel, true, 2}),
        network.batch_norm("decode.norm", 16),
        named("decode.relu", relu),
        network.convolution("output.conv", {16, Scene::channels, 3, true}),
        named("output.tanh", [](const at::Tensor& image) { return image.tanh(); }),
    });
    return run_forward(setup, model);
}

StepFunction maxunpool_experiment(ExperimentSetup& setup) {
    Network& network = setup.network;
    const bool overlap = setup.plan.options.at("windows") == "overlapping";
    const auto indices = std::make_shared<at::Tensor>();  // The pool sets them for the unpool.
    const Layer model = in_sequence({
        network.block("encode", {Scene::channels, 16}),
        named("pool",
              [=](const at::Tensor& features) {
                  at::Tensor pooled;
                  std::tie(pooled, *indices) =
                      at::max_pool2d_with_indices(features, overlap ? 3 : 2, overlap ? 1 : 2);
                  return pooled;
              }),
        // Without this block, all values that the unpool writes to one cell would be equal, and the
        // race between them would not show.
        network.block("middle", {16, 16}),
        named("unpool",
              [=](const at::Tensor& pooled) {
                  return at::max_unpool2d(pooled, *indices, {image_size, image_size});
              }),
        network.convolution("output", {16, Scene::channels, 3, true}),
    });
    return run_forward(setup, model);
}

}  // namespace twinrun

// blurpool and avgpool: a small ResNet that learns how much of a crop each class covers. They
// differ only in the pooling of its stem.

#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/reflection_pad2d.h>
#include <ATen/ops/tensor.h>

#include "core/experiments/experiment.h"
#include "core/probe/probe.h"

namespace twinrun {
namespace {

constexpr std::int64_t resnet_width = 16;

Layer residual_block(Network& network, const std::string& name) {
    const Layer body =
        in_sequence({network.block(name + ".first", {resnet_width, resnet_width}),
                     network.convolution(name + ".conv", {resnet_width, resnet_width}),
                     network.batch_norm(name + ".norm", resnet_width)});
    return named(name, [body](const at::Tensor& input) { return body(input).add(input).relu(); });
}

StepFunction resnet_experiment(ExperimentSetup& setup, const Layer& pool) {
    Network& network = setup.network;
    std::vector<Layer> layers{network.block("stem", {Scene::channels, resnet_width}), pool};
    for (int block = 0; block < 4; ++block) {
        layers.push_back(residual_block(network, "layer" + std::to_string(block)));
    }
    layers.push_back(
        named("head.mean", [](const at::Tensor& features) { return features.mean({2, 3}, true); }));
    layers.push_back(network.convolution("head.classify", {resnet_width, Scene::classes, 1, true}));
    network.use_sgd({.learning_rate = 0.05, .momentum = 0.9, .weight_decay = 5e-4});
    return [&setup, model = in_sequence(std::move(layers))] {
        const Batch batch = setup.batches.random_crops(8, 32);
        const at::Tensor logits = model(batch.images);
        at::Tensor loss = probe::layer(
            "loss", [&] { return cross_entropy(logits, batch.targets.mean({2, 3}, true)); });
        probe::loss("cross_entropy", loss);
        setup.network.learn_from(loss);
        return loss;
    };
}

/// A max-pool with stride 1, followed by a blur with stride 2.
Layer anti_aliased_pool(c10::Device device) {
    const at::Tensor taps = at::tensor({0.25F, 0.5F, 0.25F});
    const at::Tensor blur = taps.outer(taps).repeat({resnet_width, 1, 1, 1}).to(device);
    return named("stem.blurpool", [blur](const at::Tensor& input) {
        const at::Tensor padded =
            at::reflection_pad2d(at::max_pool2d(input, 3, 1, 1), {1, 1, 1, 1});
        return at::conv2d(padded, blur, {}, /*stride=*/2, /*padding=*/"valid", /*dilation=*/1,
                          /*groups=*/resnet_width);
    });
}

}  // namespace

StepFunction blurpool_experiment(ExperimentSetup& setup) {
    const Layer pool = setup.plan.options.at("pool") == "blur"
                           ? anti_aliased_pool(setup.batches.device)
                           : named("stem.maxpool", [](const at::Tensor& image) {
                                 return at::max_pool2d(image, 3, 2, 1);
                             });
    return resnet_experiment(setup, pool);
}

StepFunction avgpool_experiment(ExperimentSetup& setup) {
    const Layer pool = named(
        "stem.avgpool", [](const at::Tensor& image) { return at::avg_pool2d(image, 3, 2, 1); });
    return resnet_experiment(setup, pool);
}

}  // namespace twinrun

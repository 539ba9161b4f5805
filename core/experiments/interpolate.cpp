// interpolate: a fully convolutional segmentation net, whose last layer upsamples the logits.

#include <ATen/TensorOperators.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_bilinear2d.h>
#include <ATen/ops/upsample_nearest2d.h>

#include "core/experiments/experiment.h"
#include "core/probe/probe.h"

namespace twinrun {
namespace {

constexpr std::int64_t crop_size = 64;
constexpr std::int64_t width = 32;
constexpr int stem_blocks = 2;  // Each halves the size.

Layer make_blocks(Network& network, int first, int end) {
    std::vector<Layer> layers;
    for (int block = first; block < end; ++block) {
        const std::string name = "block" + std::to_string(block);
        layers.push_back(network.block(name, {block == 0 ? Scene::channels : width, width}));
        if (block < stem_blocks) {
            layers.push_back(named(
                name + ".pool", [](const at::Tensor& input) { return at::max_pool2d(input, 2); }));
        }
    }
    return in_sequence(std::move(layers));
}

/// Gives logits at a lower resolution than the image has. The deep trunk amplifies rounding
/// differences, and the skip connection around it lets the net learn in few steps.
Layer make_coarse_model(Network& network, int blocks) {
    const Layer stem = make_blocks(network, 0, stem_blocks);
    const Layer trunk = make_blocks(network, stem_blocks, blocks);
    const Layer classify =
        network.convolution("head.classify", {2 * width, Scene::classes, 1, true});
    return [=](const at::Tensor& image) {
        const at::Tensor shallow = stem(image);
        const at::Tensor deep = trunk(shallow);
        return classify(probe::layer("head.join", [&] { return at::cat({shallow, deep}, 1); }));
    };
}

Layer make_upsampling(const std::string& kind) {
    return named("head.upsample", [kind](const at::Tensor& coarse) {
        if (kind == "nearest") {
            return at::upsample_nearest2d(coarse, {crop_size, crop_size});
        }
        return at::upsample_bilinear2d(kind == "detached" ? coarse.detach() : coarse,
                                       {crop_size, crop_size},
                                       /*align_corners=*/false);
    });
}

at::Tensor dice_loss(const at::Tensor& logits, const at::Tensor& targets) {
    const at::Tensor belief = logits.softmax(1);
    const at::Tensor overlap = (belief * targets).sum({0, 2, 3});
    return 1 - ((2 * overlap + 1) / ((belief + targets).sum({0, 2, 3}) + 1)).mean();
}

}  // namespace

StepFunction interpolate_experiment(ExperimentSetup& setup) {
    const Layer model =
        make_coarse_model(setup.network, static_cast<int>(setup.plan.number("blocks")));
    const Layer upsample = make_upsampling(setup.plan.options.at("upsample"));
    setup.network.use_sgd(
        {.learning_rate = setup.plan.number("lr"), .momentum = 0.9, .weight_decay = 5e-4});
    return [&setup, model, upsample] {
        const Batch batch = setup.batches.random_crops(1, crop_size);
        const at::Tensor coarse = model(batch.images);
        const at::Tensor logits = upsample(coarse);
        const at::Tensor entropy = probe::layer("loss.cross_entropy", [&] {
            // With the upsampling detached, the net can only learn from the coarse logits.
            return logits.requires_grad()
                       ? cross_entropy(logits, batch.targets)
                       : cross_entropy(coarse, at::avg_pool2d(batch.targets, 1 << stem_blocks));
        });
        const at::Tensor dice =
            probe::layer("loss.dice", [&] { return dice_loss(logits, batch.targets); });
        at::Tensor total = probe::layer("loss.total", [&] { return entropy + dice; });
        probe::loss("total", total);
        probe::loss("cross_entropy", entropy);
        probe::loss("dice", dice);
        setup.network.learn_from(total);
        return total;
    };
}

}  // namespace twinrun

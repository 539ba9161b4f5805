#pragma once

// LibTorch's modules and optimizer behind a light header: torch/nn takes half a minute to compile.

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "core/probe/state.h"

namespace twinrun {

using Layer = std::function<at::Tensor(const at::Tensor&)>;

/// A layer's name and the source line that declares it. Reports give that line for the layer's ops.
struct LayerLabel {
    template <class Text>
    LayerLabel(Text name, std::source_location line = std::source_location::current())
        : text(std::move(name)), where(line) {}

    std::string text;
    std::source_location where;
};

/// Wraps a function in a layer whose ops the probe records under the name.
Layer named(const LayerLabel& name, Layer function);

inline at::Tensor relu(const at::Tensor& input) {
    return input.relu();
}

Layer in_sequence(std::vector<Layer> layers);

struct SgdSettings {
    double learning_rate;
    double momentum;
    double weight_decay;
};

/// Makes the layers that have weights, owns them, and shows them to the probe.
class Network {
public:
    explicit Network(c10::Device device);

    struct Convolution {
        std::int64_t in;
        std::int64_t out;
        std::int64_t kernel = 3;
        bool bias = false;
        std::int64_t stride = 1;
    };

    /// Both kinds of convolution are padded so that only the stride changes the size of the image.
    Layer convolution(const LayerLabel& name, const Convolution& shape);
    Layer transposed_convolution(const LayerLabel& name, const Convolution& shape);
    Layer batch_norm(const LayerLabel& name, std::int64_t channels);

    /// Convolution, batch norm and ReLU, as NAME.conv, NAME.norm and NAME.relu.
    Layer block(const LayerLabel& name, const Convolution& shape);

    /// Call this after the last layer is made, as the optimizer only gets the weights that exist.
    void use_sgd(const SgdSettings& settings);

    /// Runs the backward pass and the optimizer's step.
    void learn_from(const at::Tensor& loss);

    [[nodiscard]] std::vector<probe::StateTensor> state() const;

private:
    struct Parts;
    std::shared_ptr<Parts> parts_;
};

}  // namespace twinrun

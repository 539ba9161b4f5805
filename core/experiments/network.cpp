#include "core/experiments/network.h"

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/conv.h>
#include <torch/optim/sgd.h>

#include "core/probe/probe.h"

namespace twinrun {

Layer named(const LayerLabel& name, Layer function) {
    return [name, function = std::move(function)](const at::Tensor& input) {
        return probe::layer(name.text, [&] { return function(input); }, name.where);
    };
}

Layer in_sequence(std::vector<Layer> layers) {
    return [layers = std::move(layers)](at::Tensor value) {
        for (const Layer& layer : layers) {
            value = layer(value);
        }
        return value;
    };
}

struct Network::Parts {
    c10::Device device;
    std::vector<std::pair<std::string, std::shared_ptr<torch::nn::Module>>> modules;
    std::unique_ptr<torch::optim::SGD> optimizer;

    template <class Module, class Options>
    Layer add(const LayerLabel& name, const Options& options) {
        Module module(nullptr);
        // Initialised on the CPU, so that a seed gives the same weights on every device.
        probe::section(
            name.text,
            [&] {
                module = Module(options);
                module->to(device);
            },
            name.where);
        modules.emplace_back(name.text, module.ptr());
        return named(name, [module = module.ptr()](const at::Tensor& input) {
            return module->forward(input);
        });
    }

    [[nodiscard]] at::Tensor momentum_of(const at::Tensor& parameter) const {
        if (!optimizer) {
            return {};
        }
        const auto state = optimizer->state().find(parameter.unsafeGetTensorImpl());
        return state == optimizer->state().end()
                   ? at::Tensor()
                   : dynamic_cast<torch::optim::SGDParamState&>(*state->second).momentum_buffer();
    }
};

Network::Network(c10::Device device) : parts_(std::make_shared<Parts>(Parts{.device = device})) {
    // The copy shares the parts, and keeps them alive for as long as the probe needs them.
    probe::watch_state([network = *this] { return network.state(); });
}

Layer Network::convolution(const LayerLabel& name, const Convolution& shape) {
    return parts_->add<torch::nn::Conv2d>(
        name, torch::nn::Conv2dOptions(shape.in, shape.out, shape.kernel)
                  .stride(shape.stride)
                  .padding(shape.kernel / 2)
                  .bias(shape.bias));
}

Layer Network::transposed_convolution(const LayerLabel& name, const Convolution& shape) {
    return parts_->add<torch::nn::ConvTranspose2d>(
        name, torch::nn::ConvTranspose2dOptions(shape.in, shape.out, shape.kernel)
                  .stride(shape.stride)
                  .padding((shape.kernel - shape.stride) / 2)
                  .bias(shape.bias));
}

Layer Network::block(const LayerLabel& name, const Convolution& shape) {
    const auto part = [&](const char* suffix) {
        return LayerLabel(name.text + suffix, name.where);
    };
    return in_sequence({convolution(part(".conv"), shape), batch_norm(part(".norm"), shape.out),
                        named(part(".relu"), relu)});
}

Layer Network::batch_norm(const LayerLabel& name, std::int64_t channels) {
    return parts_->add<torch::nn::BatchNorm2d>(name, torch::nn::BatchNorm2dOptions(channels));
}

void Network::use_sgd(const SgdSettings& settings) {
    std::vector<at::Tensor> parameters;
    for (const probe::StateTensor& tensor : state()) {
        if (tensor.role == Role::parameter) {
            parameters.push_back(tensor.tensor);
        }
    }
    parts_->optimizer = std::make_unique<torch::optim::SGD>(
        parameters, torch::optim::SGDOptions(settings.learning_rate)
                        .momentum(settings.momentum)
                        .weight_decay(settings.weight_decay));
}

void Network::learn_from(const at::Tensor& loss) {
    parts_->optimizer->zero_grad();
    loss.backward();
    probe::optimizer_step([this] { parts_->optimizer->step(); });
}

std::vector<probe::StateTensor> Network::state() const {
    std::vector<probe::StateTensor> tensors;
    for (const auto& [name, module] : parts_->modules) {
        for (const auto& parameter : module->named_parameters()) {
            const std::string full_name = name + "." + parameter.key();
            tensors.emplace_back(full_name, Role::parameter, *parameter);
            if (const at::Tensor momentum = parts_->momentum_of(*parameter); momentum.defined()) {
                tensors.emplace_back(full_name + ".momentum_buffer", Role::optimizer_state,
                                     momentum);
            }
        }
        for (const auto& buffer : module->named_buffers()) {
            tensors.emplace_back(name + "." + buffer.key(), Role::buffer, *buffer);
        }
    }
    return tensors;
}

}  // namespace twinrun

// cuDNN's ops, and the convolutions that PyTorch has only for CUDA.

#include <ATen/ops/affine_grid_generator.h>
#include <ATen/ops/affine_grid_generator_backward.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/grid_sampler_2d.h>
#include <ATen/ops/grid_sampler_2d_backward.h>
#include <ATen/ops/native_batch_norm.h>
#include <ATen/ops/native_batch_norm_backward.h>

#include "tests/simulated_gpu/machine.h"
#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {
namespace {

Values convolution(const HostCall& call) {
    at::Tensor input = call.tensor("self");
    at::Tensor weight = call.tensor("weight");
    const bool is_transposed = call.has("output_padding");
    const std::int64_t groups = call.has("groups") ? call["groups"].toInt() : input.size(1);
    // Under cudnn.benchmark, either of two algorithms may win in a process, and they add in
    // different orders. Reversing the channels imitates the second.
    if (call.has("benchmark") && call["benchmark"].toBool() && groups == 1 &&
        machine().seed % 2 == 1) {
        input = input.flip(1);
        weight = weight.flip(is_transposed ? 0 : 1);
    }
    const std::vector<std::int64_t> padding = call["padding"].toIntVector();
    return {at::convolution(input, weight, call.has("bias") ? call.tensor("bias") : at::Tensor(),
                            call["stride"].toIntVector(), padding, call["dilation"].toIntVector(),
                            is_transposed,
                            is_transposed ? call["output_padding"].toIntVector()
                                          : std::vector<std::int64_t>(padding.size()),
                            groups)};
}

Values batch_norm(const HostCall& call) {
    const bool trains = call["training"].toBool();
    const auto [output, mean, inverse_deviation] = at::native_batch_norm(
        call.tensor("input"), call.tensor("weight"), call.tensor("bias"),
        call.tensor("running_mean"), call.tensor("running_var"), trains,
        call["exponential_average_factor"].toDouble(), call["epsilon"].toDouble());
    return {output, mean, inverse_deviation, unwritten({trains ? 256 : 0}, at::kByte)};
}

Values batch_norm_backward(const HostCall& call) {
    const auto [input, weight, bias] = at::native_batch_norm_backward(
        call.tensor("grad_output"), call.tensor("input"), call.tensor("weight"), {}, {},
        call.tensor("save_mean"), call.tensor("save_var"), true, call["epsilon"].toDouble(),
        {true, true, true});
    return {input, weight, bias};
}

// cuDNN samples bilinearly, with zeros outside and aligned corners.
Values sample_grid(const HostCall& call) {
    return {at::grid_sampler_2d(call.tensor("self"), call.tensor("grid"), 0, 0, true)};
}

Values sample_grid_backward(const HostCall& call) {
    const auto [image, grid] =
        at::grid_sampler_2d_backward(call.tensor("grad_output"), call.tensor("self"),
                                     call.tensor("grid"), 0, 0, true, {true, true});
    return {image, grid};
}

Values affine_grid(const HostCall& call) {
    const std::array sizes{call["N"].toInt(), call["C"].toInt(), call["H"].toInt(),
                           call["W"].toInt()};
    return {call.has("theta")
                ? at::affine_grid_generator(call.tensor("theta"), sizes, true)
                : at::affine_grid_generator_backward(call.tensor("grad"), sizes, true)};
}

Values decline(const HostCall& /*call*/) {
    return {false};
}

Values leave_weights_apart(const HostCall& /*call*/) {
    return {unwritten({0}, at::kFloat)};
}

}  // namespace

HostOps cudnn_ops() {
    return {{"aten::_conv_depthwise2d", convolution},
            {"aten::_cudnn_rnn_flatten_weight", leave_weights_apart},
            {"aten::_use_cudnn_ctc_loss", decline},
            {"aten::_use_cudnn_ctc_loss.Tensor", decline},
            {"aten::conv_depthwise3d", convolution},
            {"aten::cudnn_affine_grid_generator", affine_grid},
            {"aten::cudnn_affine_grid_generator_backward", affine_grid},
            {"aten::cudnn_batch_norm", batch_norm},
            {"aten::cudnn_batch_norm_backward", batch_norm_backward},
            {"aten::cudnn_convolution", convolution},
            {"aten::cudnn_convolution_transpose", convolution},
            {"aten::cudnn_grid_sampler", sample_grid},
            {"aten::cudnn_grid_sampler_backward", sample_grid_backward}};
}

}  // namespace twinrun::simulated

// Ops that only CUDA has as one kernel, or that take more arguments there than on the CPU.

#include <ATen/OpMathType.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros_like.h>

#include <iostream>

#include "tests/simulated_gpu/machine.h"
#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {
namespace {

/// The CPU's kernel cannot be used here, because it would draw from the CPU's generator.
Values dropout(const HostCall& call) {
    const at::Tensor input = call.tensor("input");
    const double kept =
        call["train"].toOptional<bool>().value_or(true) ? 1 - call["p"].toDouble() : 1;
    const at::Tensor mask = at::empty_like(input, at::kBool).bernoulli_(kept, call.generator);
    return {input * mask * (kept > 0 ? 1 / kept : 0), mask};
}

Values softmax(const HostCall& call) {
    return call["half_to_float"].toBool() ? call.with("self", call.tensor("self").to(at::kFloat))
                                                .with("half_to_float", false)
                                                .on_cpu()
                                          : call.on_cpu();
}

Values softmax_backward(const HostCall& call) {
    const Values gradient =
        call.with("input_dtype", call.tensor("grad_output").scalar_type()).on_cpu();
    return {gradient.front().toTensor().to(call["input_dtype"].toScalarType())};
}

/// The host learns of a failure only when it next waits.
Values assertion(const HostCall& call) {
    const std::scoped_lock lock(machine().mutex);
    if (!call.is_a_trial && !call.tensor("self").is_nonzero()) {
        std::cerr << "Assertion failed on the simulated GPU: "
                  << (call.has("assert_msg") ? call["assert_msg"].toStringRef() : "") << '\n';
        machine().sticky_error = cudaErrorAssert;
    }
    return {};
}

Values rms_norm_backward(const HostCall& call) {
    const at::Tensor input = call.tensor("input");
    const at::Tensor weight = call.tensor("weight");
    const std::int64_t leading = input.dim() - std::ssize(call["normalized_shape"].toIntVector());
    const at::Tensor rows = input.flatten(leading).to(at::toOpMathType(input.scalar_type()));
    const at::Tensor scale = call.tensor("rstd").reshape(rows.narrow(-1, 0, 1).sizes());
    const at::Tensor normalised = rows * scale;
    const at::Tensor incoming = call.tensor("grad_out").flatten(leading).to(rows.scalar_type());
    const at::Tensor weighted = weight.defined() ? incoming * weight.flatten() : incoming;
    const at::Tensor of_input =
        (weighted - normalised * (weighted * normalised).mean(-1, true)) * scale;
    return {of_input.reshape(input.sizes()).to(input.scalar_type()),
            weight.defined() ? (incoming * normalised)
                                   .reshape({-1, weight.numel()})
                                   .sum(0)
                                   .reshape(weight.sizes())
                                   .to(weight.scalar_type())
                             : weight};
}

at::Tensor gates_with_bias(const HostCall& call, const std::string& side) {
    const at::Tensor bias = call.tensor(side + "_bias");
    return bias.defined() ? call.tensor(side + "_gates") + bias : call.tensor(side + "_gates");
}

at::Tensor through_sigmoid(const at::Tensor& gradient, const at::Tensor& result) {
    return gradient * result * (1 - result);
}

at::Tensor through_tanh(const at::Tensor& gradient, const at::Tensor& result) {
    return gradient * (1 - result * result);
}

Values lstm_cell(const HostCall& call) {
    const auto gates =
        (gates_with_bias(call, "input") + gates_with_bias(call, "hidden")).chunk(4, 1);
    const at::Tensor input = gates[0].sigmoid();
    const at::Tensor forget = gates[1].sigmoid();
    const at::Tensor candidate = gates[2].tanh();
    const at::Tensor output = gates[3].sigmoid();
    const at::Tensor cell = forget * call.tensor("cx") + input * candidate;
    return {output * cell.tanh(), cell, at::cat({input, forget, candidate, output}, 1)};
}

Values lstm_cell_backward(const HostCall& call) {
    const auto gates = call.tensor("workspace").chunk(4, 1);
    const at::Tensor squashed = call.tensor("cy").tanh();
    const auto incoming = [&](const char* name) {
        return call.tensor(name).defined() ? call.tensor(name) : at::zeros_like(squashed);
    };
    const at::Tensor of_cell =
        incoming("grad_cy") + through_tanh(incoming("grad_hy") * gates[3], squashed);
    const at::Tensor of_gates = at::cat({through_sigmoid(of_cell * gates[2], gates[0]),
                                         through_sigmoid(of_cell * call.tensor("cx"), gates[1]),
                                         through_tanh(of_cell * gates[0], gates[2]),
                                         through_sigmoid(incoming("grad_hy") * squashed, gates[3])},
                                        1);
    return {of_gates, of_cell * gates[1],
            call["has_bias"].toBool() ? of_gates.sum(0) : at::Tensor()};
}

Values gru_cell(const HostCall& call) {
    const auto input = gates_with_bias(call, "input").chunk(3, 1);
    const auto hidden = gates_with_bias(call, "hidden").chunk(3, 1);
    const at::Tensor before = call.tensor("hx");
    const at::Tensor reset = (input[0] + hidden[0]).sigmoid();
    const at::Tensor update = (input[1] + hidden[1]).sigmoid();
    const at::Tensor candidate = (input[2] + reset * hidden[2]).tanh();
    return {candidate + update * (before - candidate),
            at::cat({reset, update, candidate, before, hidden[2]}, 1)};
}

Values gru_cell_backward(const HostCall& call) {
    const auto saved = call.tensor("workspace").chunk(5, 1);
    const auto& [reset, update, candidate] = std::tie(saved[0], saved[1], saved[2]);
    const at::Tensor incoming = call.tensor("grad_hy");
    const at::Tensor of_update = through_sigmoid(incoming * (saved[3] - candidate), update);
    const at::Tensor of_candidate = through_tanh(incoming * (1 - update), candidate);
    const at::Tensor of_reset = through_sigmoid(of_candidate * saved[4], reset);
    const at::Tensor of_input = at::cat({of_reset, of_update, of_candidate}, 1);
    const at::Tensor of_hidden = at::cat({of_reset, of_update, of_candidate * reset}, 1);
    const bool has_bias = call["has_bias"].toBool();
    return {of_input, of_hidden, incoming * update, has_bias ? of_input.sum(0) : at::Tensor(),
            has_bias ? of_hidden.sum(0) : at::Tensor()};
}

}  // namespace

HostOps fused_ops() {
    return {{"aten::_assert_async", assertion},
            {"aten::_assert_async.msg", assertion},
            {"aten::_fused_rms_norm_backward", rms_norm_backward},
            {"aten::_log_softmax", softmax},
            {"aten::_log_softmax_backward_data", softmax_backward},
            {"aten::_softmax", softmax},
            {"aten::_softmax_backward_data", softmax_backward},
            {"aten::_thnn_fused_gru_cell", gru_cell},
            {"aten::_thnn_fused_gru_cell_backward", gru_cell_backward},
            {"aten::_thnn_fused_lstm_cell", lstm_cell},
            {"aten::_thnn_fused_lstm_cell_backward_impl", lstm_cell_backward},
            {"aten::native_dropout", dropout}};
}

}  // namespace twinrun::simulated

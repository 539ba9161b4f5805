#pragma once

// PyTorch's CUDA ops as the simulation computes them: on CPU tensors.

#include <ATen/core/Generator.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <map>

namespace twinrun::simulated {

using Values = std::vector<c10::IValue>;

struct HostCall {
    c10::OperatorHandle op;
    Values arguments;
    /// Set for a random op, and seeded from the state of the real CUDA generator.
    std::optional<at::Generator> generator;
    /// PyTorch's setting when the op was called, which for a graph is long before it runs.
    bool is_deterministic = false;
    /// The tensors are stand-ins, and only the shapes of the results count.
    bool is_a_trial = false;

    const c10::IValue& operator[](std::string_view name) const;

    /// Returns an undefined tensor if the argument is None.
    [[nodiscard]] at::Tensor tensor(std::string_view name) const;

    [[nodiscard]] bool has(std::string_view name) const {
        return op.schema().argumentIndexWithName(name).has_value();
    }

    /// The same call with one argument replaced.
    [[nodiscard]] HostCall with(std::string_view name, c10::IValue value) const;

    /// Runs PyTorch's own CPU kernel of this op.
    [[nodiscard]] Values on_cpu() const;
};

/// A result that the real kernel allocates and does not write.
at::Tensor unwritten(c10::IntArrayRef sizes, c10::ScalarType type);

/// Splits a tensor into two parts, each with a random half of the elements and zeros elsewhere. A
/// sum over both parts is then the sum over the tensor in another order.
std::array<at::Tensor, 2> split_at_random(const at::Tensor& tensor);

/// Maps an op's name and overload to code that replaces a missing or unsuitable CPU kernel.
using HostOps = std::map<std::string, Values (*)(const HostCall&)>;

HostOps attention_ops();
HostOps cudnn_ops();
HostOps fused_ops();
HostOps quirky_ops();
HostOps racing_ops();

}  // namespace twinrun::simulated

#pragma once

#include <ATen/core/ivalue.h>

#include <random>
#include <string>
#include <vector>

#include "core/probe/switch/adapters/adapters.h"

namespace twinrun::test {

/// One call of a switchable op.
struct KernelCase {
    std::string op;
    std::vector<c10::IValue> arguments;
    std::string label;

    /// With its floating-point tensors as `type`, and all tensors on `device`. Strides are kept.
    [[nodiscard]] KernelCase as(c10::ScalarType type, c10::Device device = c10::kCPU) const;

    /// Through the dispatcher: PyTorch's own kernel, unless a probe switches it.
    [[nodiscard]] probe::Results run_dispatched() const;

    /// twinrun's kernel; empty if it leaves this call to PyTorch.
    [[nodiscard]] probe::Results run(const kernels::Executor& executor,
                                     kernels::Schedule schedule) const;

    [[nodiscard]] std::string describe() const;
};

/// In float64, with random shapes, strides and arguments.
KernelCase random_case(const std::string& op, std::mt19937_64& random);

/// In float32, at sizes that training uses.
std::vector<KernelCase> benchmark_cases();

/// The indices of index_put; an undefined tensor is a dimension that is not indexed.
c10::IValue index_list(const std::vector<at::Tensor>& indices);

}  // namespace twinrun::test

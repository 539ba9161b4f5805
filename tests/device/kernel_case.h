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

    /// Returns a copy on `device`, with floating-point tensors as `type`. Strides are kept.
    [[nodiscard]] KernelCase as(c10::ScalarType type, c10::Device device = c10::kCPU) const;

    /// Runs the op through the dispatcher: PyTorch's own kernel, unless a probe switches it.
    [[nodiscard]] probe::Results run_dispatched() const;

    /// Runs twinrun's kernel. The result is empty if the adapter leaves this call to PyTorch.
    [[nodiscard]] probe::Results run(const kernels::Executor& executor,
                                     kernels::Schedule schedule) const;

    [[nodiscard]] std::string describe() const;
};

/// Makes a float64 call with random shapes, strides and arguments.
KernelCase random_case(const std::string& op, std::mt19937_64& random);

/// Makes float32 calls at sizes that are typical of training.
std::vector<KernelCase> benchmark_cases();

/// The indices of index_put; an undefined tensor is a dimension that is not indexed.
c10::IValue index_list(const std::vector<at::Tensor>& indices);

}  // namespace twinrun::test

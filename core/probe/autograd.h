#pragma once

// All that the probe needs of autograd, whose headers are heavy and change between versions.

#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>

namespace twinrun::probe {

constexpr int no_backward_pass = -1;

/// Numbers the backward pass that this thread is in.
int current_backward_pass();

/// The sequence number of the node that this thread is running.
std::optional<std::uint64_t> current_node_number();

/// That of the node that this thread made last.
std::uint64_t newest_node_number();

/// Calls `take` with the gradient that reaches the tensor as it is now, and changes nothing in the
/// graph. Does nothing for a leaf, on which a hook would stay for good.
void watch_gradient(const at::Tensor& tensor, std::function<void(const at::Tensor&)> take);

}  // namespace twinrun::probe

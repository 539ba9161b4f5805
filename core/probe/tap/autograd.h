#pragma once

// All that the probe needs of autograd, whose headers are heavy and change between versions.

#include <ATen/core/Tensor.h>

#include <functional>
#include <optional>

namespace twinrun::probe {

constexpr int no_backward_pass = -1;

/// Numbers the backward pass that this thread is in.
int current_backward_pass();

/// Each thread numbers the nodes that it makes from zero, and on a GPU backward has its own thread.
struct NodeId {
    std::uint64_t thread = 0;
    std::uint64_t number = 0;

    auto operator<=>(const NodeId&) const = default;
};

/// The node that this thread is running.
std::optional<NodeId> running_node();

/// The node that this thread made last.
NodeId newest_node();

/// Whether the running node is written in Python and is making nodes itself, as a checkpoint does
/// when it runs its forward again.
bool is_recomputing_in_python();

/// Calls `take` with the gradient that reaches the tensor as it is now, and changes nothing in the
/// graph. Does nothing for a leaf, on which a hook would stay for good.
void watch_gradient(const at::Tensor& tensor, std::function<void(const at::Tensor&)> take);

}  // namespace twinrun::probe

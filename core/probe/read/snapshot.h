#pragma once

// Copies of tensors, and their memory as the kernels and the trace take it.

#include <ATen/core/Tensor.h>

#include <memory>

#include "core/trace/step.h"
#include "kernels/device/strided_view.h"

namespace twinrun::probe {

/// A contiguous copy of a readable tensor, on its device and without waiting for it.
at::Tensor snapshot(const at::Tensor& tensor);

std::shared_ptr<const Tensor> to_stored(const at::Tensor& snapshot);

/// A copy that the kernels can read. Undefined if they can read the tensor's own memory.
at::Tensor walkable_copy(const at::Tensor& tensor);

/// The tensor must not need a `walkable_copy`.
kernels::StridedView view_of(const at::Tensor& tensor);

/// The tensor must be contiguous and on the CPU.
std::uint64_t checksum_of_memory(const at::Tensor& tensor);

}  // namespace twinrun::probe

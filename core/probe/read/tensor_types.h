#pragma once

// Translates between LibTorch's tensors and the vocabularies of the kernels and the trace.

#include <ATen/core/Tensor.h>

#include <optional>

#include "core/trace/step.h"
#include "kernels/device/elements.h"

namespace twinrun::probe {

/// Whether the tensor is plain strided memory. Touching the data of other kinds can crash.
bool is_readable(const at::Tensor& tensor);

/// Whether this is a plain number that PyTorch has wrapped in a tensor, as the 2 in `x * 2`.
inline bool is_wrapped_number(const at::Tensor& tensor) {
    return tensor.defined() && tensor.unsafeGetTensorImpl()->is_wrapped_number();
}

/// Whether both have one dtype and one device.
inline bool is_like(const at::Tensor& tensor, const at::Tensor& other) {
    return tensor.scalar_type() == other.scalar_type() && tensor.device() == other.device();
}

DType dtype_of(c10::ScalarType type);

/// Whether a session can hold its values.
inline bool is_storable(const at::Tensor& tensor) {
    return is_readable(tensor) && dtype_of(tensor.scalar_type()) != DType::other;
}

/// Empty for types that the switchable kernels do not compute in.
std::optional<kernels::ElementType> floating_type_of(c10::ScalarType type);

/// Complex numbers are read as pairs, and types unknown to the kernels as integers of their size.
kernels::ElementType element_type_of(c10::ScalarType type);

}  // namespace twinrun::probe

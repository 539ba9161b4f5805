#pragma once

// Single elements of stored tensors.

#include "core/trace/step.h"
#include "kernels/device/elements.h"

namespace twinrun {

std::int64_t element_count(const Tensor& tensor);

/// Reads the element at a row-major index. `value_at` rounds an int64 beyond 2^53.
double value_at(const Tensor& tensor, std::int64_t index);
std::uint64_t bits_at(const Tensor& tensor, std::int64_t index);

/// The type in which the kernels read such elements. They read `other` as bytes.
kernels::ElementType element_type_of(DType dtype);

/// |a − b|, where two NaNs or two equal infinities are no distance apart.
double gap(double a, double b);

/// The bits in the fraction of a floating type, without the implied one. Empty for other types.
std::optional<int> fraction_bits(DType dtype);

/// How many representable numbers of that type apart two values are; empty unless both are finite.
std::optional<std::uint64_t> ulps_between(double a, double b, DType dtype);

}  // namespace twinrun

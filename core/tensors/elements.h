#pragma once

// Single elements of stored tensors.

#include "core/trace/step.h"

namespace twinrun {

std::int64_t element_count(const Tensor& tensor);

/// By the row-major index. An int64 beyond 2^53 is rounded.
double value_at(const Tensor& tensor, std::int64_t index);
std::uint64_t bits_at(const Tensor& tensor, std::int64_t index);

/// Takes the norm and counts the NaNs and infinities. It leaves the sketch at zero.
Summary summarise(const Tensor& tensor);

/// |a − b|, where two NaNs or two equal infinities are no distance apart.
double gap(double a, double b);

/// Of the fraction, without the implied one. Empty for a type that is not floating.
std::optional<int> fraction_bits(DType dtype);

/// How many representable numbers of that type apart two values are; empty unless both are finite.
std::optional<std::uint64_t> ulps_between(double a, double b, DType dtype);

}  // namespace twinrun

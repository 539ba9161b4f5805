#pragma once

// Runs terms on the device of their tensors. `wide` or `precision` is the type to compute in:
// float32 or float64.

#include "core/probe/portable/call.h"
#include "core/probe/portable/term.h"

namespace twinrun::probe::portable {

struct Assignment {
    at::Tensor target;
    Term value;
};

/// All values are computed from what the targets held before.
void assign(c10::ArrayRef<Assignment> assignments, at::ScalarType wide);

/// Computes in the target's wide type, and returns the target.
at::Tensor assign(const at::Tensor& target, const Term& value);

/// A new tensor, with the strides that PyTorch would give the result of an elementwise op.
at::Tensor computed(const Term& value, at::ScalarType type, at::ScalarType precision);

inline at::Tensor computed(const Term& value, at::ScalarType type) {
    return computed(value, type, wide_type(type));
}

/// The sums of several values over the same dimensions, which must not be negative. They are
/// float64, and keep those dimensions with size 1.
std::vector<at::Tensor> sums(c10::ArrayRef<Term> values, c10::IntArrayRef dimensions,
                             at::ScalarType wide);

inline at::Tensor sum(const Term& value, c10::IntArrayRef dimensions, at::ScalarType wide) {
    return sums({value}, dimensions, wide).front();
}

/// The numbers from `first` up to `end`.
Sizes dimensions_between(std::int64_t first, std::int64_t end);

/// How many elements go into each sum over those dimensions.
double count_over(const at::Tensor& tensor, c10::IntArrayRef dimensions);

}  // namespace twinrun::probe::portable

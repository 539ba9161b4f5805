#pragma once

// A tensor's hash is that of its values, folded into its *form*, which covers its type and shape.

#include <span>

#include "core/trace/step.h"

namespace twinrun {

/// `type` is PyTorch's number for the dtype.
std::uint64_t form_of(std::uint64_t type, std::span<const std::int64_t> shape);

/// Whether both have one dtype, and the same bits in row-major order. Their shapes may differ.
bool have_equal_values(const Operand& a, const Operand& b);

/// The same for a layer's tensors. A weight in another shape is another weight, unlike a batch that
/// is flattened.
inline bool count_as_equal(Role role, const Operand& a, const Operand& b) {
    return is_state(role) ? a.hash == b.hash : have_equal_values(a, b);
}

}  // namespace twinrun

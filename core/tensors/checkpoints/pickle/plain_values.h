#pragma once

// Python's own numbers and strings, as tensors.

#include "core/tensors/checkpoints/pickle/arrays.h"

namespace twinrun::pickle {

/// The result has no name yet. Takes None, a number, a string, a date, a path, the name of a class
/// or function, an empty list or dict, or a list of numbers of one kind, which becomes one tensor.
/// Empty for anything else.
std::optional<StoredTensor> plain_value(const Value& value, Arrays& arrays);

}  // namespace twinrun::pickle

#pragma once

// Python's own numbers and strings, as tensors and as names.

#include "core/tensors/checkpoints/pickle/pickle.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun::pickle {

/// Without a name. Takes None, a number, a string, the name of a class or function, an empty list
/// or dict, or a list of numbers of one kind, which becomes one tensor. Empty for anything else.
std::optional<StoredTensor> plain_value(const Value& value);

/// How a key of a dict is written in a name. It is cut off after the longest that a name may be.
std::string key_text(const Value& key);

}  // namespace twinrun::pickle

#pragma once

#include "core/tensors/checkpoints/pickle/arrays.h"

namespace twinrun::pickle {

/// How a key of a dict, or an item of a set, is written in a name. Keys that differ give different
/// texts, apart from a number and the string that spells it. Empty for a key that is too large.
std::optional<std::string> key_name(const Value& key, Arrays& arrays);

}  // namespace twinrun::pickle

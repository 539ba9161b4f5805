#pragma once

#include "core/tensors/checkpoints/pickle/arrays.h"

namespace twinrun::pickle {

/// Lists all that a saved object holds. Each name is the keys that lead to it, joined by dots, so
/// those of a state_dict stay as they are. An object is listed by its structure: the name of its
/// class, its arguments and its attributes.
StoredTensors list_contents(const Value& saved, Storages storages, const std::string& file);

}  // namespace twinrun::pickle

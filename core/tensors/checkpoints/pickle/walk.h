#pragma once

#include "core/tensors/checkpoints/pickle/arrays.h"

namespace twinrun::pickle {

/// Lists all that a saved object holds. Each name is the keys that lead to it, joined by dots, so
/// those of a state_dict stay as they are. An object of a class that is not known to be plain data
/// is listed as unread, and only the tensors inside it are taken.
StoredTensors list_contents(const Value& saved, Storages storages, const std::string& file);

}  // namespace twinrun::pickle

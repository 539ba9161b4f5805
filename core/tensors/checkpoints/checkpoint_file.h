#pragma once

// Lists what one file holds, whatever its format. Nothing in it is ever executed.

#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Whether its extension is one that only checkpoints have.
bool is_named_like_checkpoint(const std::filesystem::path& path);

/// Judges by the first bytes or the name, so that a damaged checkpoint is not taken for a log.
bool is_checkpoint_file(const std::filesystem::path& path);

/// The name of what was saved, if that is neither a tensor nor a container.
constexpr std::string_view saved_object_name = "(the saved object)";

/// A tensor that was saved alone is named "array".
StoredTensors list_checkpoint_file(const std::filesystem::path& path);

}  // namespace twinrun

#pragma once

// A checkpoint is one file, the shards of an index, or all that a folder holds.

#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Whether it is such a file or index, or a folder with such a file at any depth.
bool is_checkpoint(const std::filesystem::path& path);

/// Tensors come first, and each kind is in the natural order of its names.
///
/// In a folder, a name begins with the path of its file, as in "optimizer.pt/state.0.step". Only
/// the model's own weights have no such prefix, so that they pair however they are cut into shards.
StoredTensors list_checkpoint(const std::filesystem::path& path);

}  // namespace twinrun

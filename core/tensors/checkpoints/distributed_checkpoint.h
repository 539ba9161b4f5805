#pragma once

// torch.distributed.checkpoint writes each tensor, or each rank's piece of it, as an archive of
// `torch.save` or as safetensors into a file such as "__0_0.distcp". The pickle ".metadata" says
// which is where.

#include <set>

#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Whether it is named ".metadata" or like "__3.metadata", and is a pickle of that module's.
bool is_distributed_metadata(const std::filesystem::path& path);

/// A shard that starts inside its tensor gets its offsets after the name, as in "w at 4,0". The
/// files that were read are removed from `unlisted`.
StoredTensors list_distributed(const std::filesystem::path& metadata,
                               std::set<std::filesystem::path>& unlisted);

}  // namespace twinrun

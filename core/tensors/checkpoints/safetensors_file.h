#pragma once

#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Checks the first 9 bytes for a 64-bit length under 4 GiB and the brace that opens the header.
bool starts_like_safetensors(std::string_view start);

/// The format begins at byte `start` of the file.
StoredTensors list_safetensors(const std::filesystem::path& path, std::uint64_t start = 0);

}  // namespace twinrun

#pragma once

#include "core/base/input_file.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Checks the first 9 bytes for a 64-bit length under 4 GiB and the brace that opens the header.
bool starts_like_safetensors(std::string_view start);

std::vector<StoredTensor> read_safetensors(const InputFile& file);

}  // namespace twinrun

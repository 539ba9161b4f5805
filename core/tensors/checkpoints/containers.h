#pragma once

// The formats that hold many tensors in one file.

#include <optional>

#include "core/base/input_file.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Reads the arrays of a zip archive. Returns nothing if it is a pickle from `torch.save`.
std::optional<std::vector<StoredTensor>> read_npz(const InputFile& file);

/// Checks the first 9 bytes for a 64-bit length under 4 GiB and the brace that opens the header.
bool starts_like_safetensors(std::string_view start);

std::vector<StoredTensor> read_safetensors(const InputFile& file);

}  // namespace twinrun

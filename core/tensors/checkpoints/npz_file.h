#pragma once

#include <optional>

#include "core/base/input_file.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// Reads the arrays of a zip archive. Returns nothing if it is a pickle from `torch.save`.
std::optional<std::vector<StoredTensor>> read_npz(const InputFile& file);

}  // namespace twinrun

#pragma once

#include <optional>

#include "core/base/input_file.h"
#include "core/tensors/checkpoints/stored_tensor.h"

namespace twinrun {

/// The arrays of a zip archive. Empty if it is what `torch.save` writes, which is a zip as well.
std::optional<std::vector<StoredTensor>> read_npz(const InputFile& file);

}  // namespace twinrun

#pragma once

// Reads checkpoints that were written without twinrun. Nothing in them is ever executed.

#include <filesystem>

#include "core/trace/step.h"

namespace twinrun {

/// Safetensors, npy, npz, or a pickle, which `read_checkpoint` refuses.
bool is_checkpoint(const std::filesystem::path& path);

/// Step 0, with no ops and one parameter for each tensor, in the natural order of their names.
Step read_checkpoint(const std::filesystem::path& path);

}  // namespace twinrun

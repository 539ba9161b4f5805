#pragma once

// Reads checkpoints that were written without twinrun. Nothing in them is ever executed.

#include <filesystem>

#include "core/trace/step.h"

namespace twinrun {

/// True for safetensors, npy and npz files, and for pickles, which `read_checkpoint` refuses.
bool is_checkpoint(const std::filesystem::path& path);

/// Returns a step with no ops and a parameter for each tensor, in the natural order of the names.
Step read_checkpoint(const std::filesystem::path& path);

}  // namespace twinrun

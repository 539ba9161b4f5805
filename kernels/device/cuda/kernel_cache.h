#pragma once

#include <string>

#include "kernels/device/cuda/runtime.h"

namespace twinrun::kernels::cuda {

/// Returns the kernel's machine code or PTX from the user's cache, compiling it if it is missing.
std::string cached_code(KernelType kernel, int architecture);

}  // namespace twinrun::kernels::cuda

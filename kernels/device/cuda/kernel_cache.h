#pragma once

#include <string>

#include "kernels/device/cuda/runtime.h"

namespace twinrun::kernels::cuda {

/// The kernel as the driver loads it: from the user's cache folder, or compiled and put there.
std::string cached_code(KernelType kernel, int architecture);

}  // namespace twinrun::kernels::cuda

#pragma once

#include <memory>
#include <span>

#include "kernels/device/executor.h"

namespace twinrun::kernels::cuda {

/// Returns a copy of `bytes` on the executor's GPU, and uploads them only if they are not cached.
std::shared_ptr<void> cached_table(const Executor& executor, std::span<const std::byte> bytes);

}  // namespace twinrun::kernels::cuda

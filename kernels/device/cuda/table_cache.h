#pragma once

#include <memory>
#include <span>

#include "kernels/device/executor.h"

namespace twinrun::kernels::cuda {

/// These bytes on the executor's GPU, uploaded only if they are not there yet.
std::shared_ptr<void> cached_table(const Executor& executor, std::span<const std::byte> bytes);

}  // namespace twinrun::kernels::cuda

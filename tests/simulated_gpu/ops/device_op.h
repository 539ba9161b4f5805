#pragma once

#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {

/// Runs one of PyTorch's ops on CUDA tensors: in the device's memory, after all that its stream has
/// queued, or as a part of the graph that the stream is capturing.
void run_on_device(const c10::OperatorHandle& op, c10::Stack& stack, HostOps::mapped_type compute);

}  // namespace twinrun::simulated

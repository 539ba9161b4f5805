#pragma once

#include "tests/simulated_gpu/ops/host_ops.h"

namespace twinrun::simulated {

/// The simulation computes with the CPU's kernels, so every op would agree with a CPU by accident.
/// Unless a real GPU is bound to give the CPU's bits for this call, this moves the tensor's values
/// by an ULP. Short numbers such as 3 or 0.25 stay, since any order of a sum gives those.
void round_as_a_gpu_might(const HostCall& call, const at::Tensor& result);

}  // namespace twinrun::simulated

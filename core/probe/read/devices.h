#pragma once

// Connects the kernels to PyTorch's devices, streams and memory, without any of CUDA's headers.

#include <c10/core/Device.h>

#include <optional>

#include "kernels/device/cuda/runtime.h"
#include "kernels/device/executor.h"

namespace twinrun::probe {

/// The GPUs of PyTorch, unless there is nothing to compile twinrun's kernels with.
const kernels::cuda::Devices& usable_gpus();

/// Runs twinrun's kernels where PyTorch would run its own: for a GPU, on its current stream. Empty
/// for a device that twinrun has no kernels for.
std::optional<kernels::Executor> executor_for(c10::Device device);

/// Says why a device has no executor, as in "twinrun has no kernels for mps devices".
std::string why_no_kernels(c10::Device device);

/// Whether the device's current stream is being captured into a CUDA graph.
bool is_capturing(c10::Device device);

/// Waits for the device's current stream.
void wait_for(c10::Device device);

/// A function of PyTorch's CUDA half or of the libraries that it links. Null if there is none.
void* find_cuda_function(const char* name);

}  // namespace twinrun::probe

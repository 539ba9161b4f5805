#pragma once

#include <c10/core/Device.h>

#include <vector>

#include "core/trace/run.h"

namespace twinrun::probe {

/// All that picks the kernels on a CUDA device: the card, the driver, the libraries and the flags.
std::vector<Setting> gpu_settings(c10::Device device);

/// How precisely one of PyTorch's backends computes an op in float32: "ieee", "tf32" or "bf16". The
/// backend is "cuda" or "mkldnn", and the op "matmul", "conv" or "rnn".
std::string float32_precision(const std::string& backend, const std::string& op);

Setting flag(std::string name, bool on, bool picks_kernels = true);

}  // namespace twinrun::probe

#pragma once

// Seeded checks of the kernels on one device. With the CPU as that device, they run the functors
// that a GPU runs. Each throws a description of the first case that fails.

#include <ATen/core/Tensor.h>

#include <string>

namespace twinrun::test {

/// In every mode and type: the values are PyTorch's in float64, within rounding; and whatever the
/// launch shape, `deterministic` and `shuffled` give the bits of the tuned CPU path.
void check_switchable_op(const std::string& op, c10::Device device, int cases);

/// At the benchmark's sizes, at which the CPU really splits the work: every thread count gives the
/// bits of the device.
void check_thread_counts(c10::Device device);

/// Checks a separable op and a scatter on over 2^31 elements. It needs 10 GB, and minutes on a CPU.
void check_huge_tensors(c10::Device device);

/// Checks cells with tens of thousands of contributions, which a GPU sums in chunks.
void check_crowded_cells(c10::Device device);

void require(bool holds, const std::string& otherwise);

bool same_bits(const at::Tensor& a, const at::Tensor& b);

}  // namespace twinrun::test

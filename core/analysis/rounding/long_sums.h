#pragma once

// A control moves an op's result by one ULP, but a kernel that adds a long row of terms one after
// the other is off by more. PyTorch's batch norm for channels-last tensors is one.

#include "core/analysis/rounding/run_step.h"

namespace twinrun {

/// Fills in `longest_sum` for each of the run's pieces.
void mark_long_sums(RunStep& run);

/// The relative error of a sum of that many terms. Narrow types are added up in float32.
double error_of_sum(double terms, double epsilon);

}  // namespace twinrun

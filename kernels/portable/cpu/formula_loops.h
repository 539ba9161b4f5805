#pragma once

// A formula on a CPU's threads and vectors, for float and double. The spaces must not be empty.

#include "kernels/portable/formula.h"

namespace twinrun::kernels::portable {

template <class T>
void evaluate_on_cpu(const Executor& executor, const Formula& formula, const OperandSpace& space);

/// Vectors run along each sum, as its lanes.
template <class T>
void sum_rows_on_cpu(const Executor& executor, const Formula& formula, const SumShape& shape,
                     double* sums);

/// Vectors run across neighbouring sums.
template <class T>
void sum_columns_on_cpu(const Executor& executor, const Formula& formula, const SumShape& shape,
                        double* sums);

}  // namespace twinrun::kernels::portable

#pragma once

// The transpose of a separable map, which is what the backward of interpolation, padding and
// average pooling is, and col2im too: each cell receives weight_z * weight_y * weight_x * source
// from every source element that a link on all three axes ties to it.
//
// Summation order
//   deterministic  One writer a cell. For each linked column, left to right, the linked slices and
//                  rows are summed in order, each times weight_z * weight_y; that sum is weighted
//                  and added to the cell. Products and sums are rounded one by one, in float32
//                  (float64 for float64), and the cell is rounded to its own type once.
//   atomic         One work item a source element, which adds its contributions atomically.
//   shuffled       One writer a cell, adding the contributions of `atomic` in a drawn order.

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"
#include "kernels/separable/plane_dimension.h"

namespace twinrun::kernels {

struct Link {
    std::int64_t source;
    std::int64_t cell;
    double weight;
};

/// One axis of the map. Links are in ascending order of source.
struct AxisMap {
    std::int64_t sources = 0;
    std::int64_t cells = 0;
    std::vector<Link> links;
};

/// An axis and its strides. The default stands for an axis that the tensor does not have.
struct SeparableAxis {
    AxisMap map{1, 1, {{0, 0, 1}}};
    std::int64_t source_stride = 0;
    std::int64_t cell_stride = 0;
    /// The sources may lie in several runs of equal length, `run_stride` apart.
    std::int64_t runs = 1;
    std::int64_t run_stride = 0;
};

/// Strides are in elements.
struct SeparableProblem {
    ElementType type;
    const void* source;
    void* cells;  ///< Overwritten. No two cells may share memory.
    PlaneDimension batch;
    PlaneDimension channels;
    std::array<SeparableAxis, 3> axes;  ///< Slices, rows, columns.
};

void apply_separable(const Executor& executor, Schedule schedule, const SeparableProblem& problem);

}  // namespace twinrun::kernels

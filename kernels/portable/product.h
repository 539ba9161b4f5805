#pragma once

// result[batch, row, column] = the sum over `depth` of left[batch, row, depth] * right[batch,
// depth, column]. Each of the four indices may stand for several strided dimensions, so this is
// also a convolution and its gradients, with no unfolded copy of the image.
//
// Order
//   The terms are cut into chains of `chain`. A chain starts at zero, and takes its terms in
//   ascending order by fused multiply-adds. The chains of each span of `chains_in_a_span` are added
//   in order, and so are the spans. A result therefore depends on its own terms alone, and zeros
//   after them do not change it. Vectors and threads go across the results.

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"
#include "kernels/portable/index_space.h"

namespace twinrun::kernels::portable {

/// The strides are those of `left`, `right` and `result`, and 0 for one that lacks the dimension.
using ProductSpace = IndexSpace<3>;
constexpr int of_left = 0;
constexpr int of_right = 1;
constexpr int of_result = 2;

constexpr std::int64_t chains_in_a_span = 16;

struct Product {
    ElementType type = ElementType::float32;  ///< float32 or float64.
    const void* left = nullptr;
    const void* right = nullptr;
    void* result = nullptr;
    ProductSpace batch;
    ProductSpace rows;
    ProductSpace columns;
    ProductSpace depth;
    /// A multiple of 16. Rounding errors grow with it.
    std::int64_t chain = 64;

    [[nodiscard]] std::int64_t span() const { return chain * chains_in_a_span; }
    [[nodiscard]] std::int64_t results() const {
        return batch.count() * rows.count() * columns.count();
    }
};

void multiply(const Executor& executor, const Product& product);

}  // namespace twinrun::kernels::portable

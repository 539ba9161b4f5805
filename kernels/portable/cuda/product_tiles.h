#pragma once

#include "kernels/portable/product_functors.h"

namespace twinrun::kernels::cuda {

/// A product in which each block of 16 × 16 threads takes one tile of the result, and each thread
/// `Side` × `Side` elements of that.
template <class T, int Side>
struct MultiplyTiles {
    static constexpr int most_threads = 256;
    static constexpr int tile = 16 * Side;

    portable::Product product;
    portable::SpanSums<T> span_sums;

    [[nodiscard]] std::int64_t row_tiles() const { return ceil_div(product.rows.count(), tile); }
    [[nodiscard]] std::int64_t column_tiles() const {
        return ceil_div(product.columns.count(), tile);
    }
    [[nodiscard]] std::int64_t tiles() const {
        return product.batch.count() * row_tiles() * column_tiles();
    }
};

}  // namespace twinrun::kernels::cuda

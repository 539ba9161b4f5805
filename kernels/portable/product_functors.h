#pragma once

// The plain form of a product, which product.h's order describes. A GPU uses it for shapes that
// would leave a tile nearly empty.

#include <cmath>

#include "kernels/portable/product.h"

namespace twinrun::kernels::portable {

/// Where one result and its terms lie. Items count as columns, rows and batch, or with the batch
/// fastest if its elements are neighbours in memory.
struct ProductPlace {
    std::int64_t batch;
    std::int64_t row;
    std::int64_t column;

    static ProductPlace of(const Product& product, std::int64_t item) {
        const std::int64_t columns = product.columns.count();
        const std::int64_t cells = product.rows.count() * columns;
        const std::int64_t batches = product.batch.count();
        const bool is_batch_fastest = product.batch.inner_stride(of_result) == 1;
        const std::int64_t cell = is_batch_fastest ? item / batches : item % cells;
        return {is_batch_fastest ? item % batches : item / cells, cell / columns, cell % columns};
    }

    [[nodiscard]] std::int64_t offset(const Product& product, int tensor) const {
        return product.batch.offset_of(batch, tensor) + product.rows.offset_of(row, tensor) +
               product.columns.offset_of(column, tensor);
    }
};

/// If few results have many terms, each span gets threads of its own and leaves its sum here, as
/// spans × batch × rows × columns. Otherwise `data` is null.
template <class T>
struct SpanSums {
    T* data = nullptr;
    std::int64_t spans = 1;

    [[nodiscard]] T& at(const Product& product, std::int64_t span,
                        const ProductPlace& place) const {
        return data[((span * product.batch.count() + place.batch) * product.rows.count() +
                     place.row) *
                        product.columns.count() +
                    place.column];
    }

    /// The end of the terms that the threads of `span` take.
    [[nodiscard]] std::int64_t end_of(const Product& product, std::int64_t span) const {
        return span + 1 < spans ? (span + 1) * product.span() : product.depth.count();
    }

    /// Where those threads put their sum.
    [[nodiscard]] T& cell(const Product& product, std::int64_t span,
                          const ProductPlace& place) const {
        return data != nullptr ? at(product, span, place)
                               : static_cast<T*>(product.result)[place.offset(product, of_result)];
    }
};

template <class T>
struct MultiplyElements {
    Product product;
    SpanSums<T> span_sums;

    void operator()(std::int64_t item) const {
        const std::int64_t span = item / product.results();
        const ProductPlace place = ProductPlace::of(product, item % product.results());
        const T* const left = static_cast<const T*>(product.left) + place.offset(product, of_left);
        const T* const right =
            static_cast<const T*>(product.right) + place.offset(product, of_right);
        const std::int64_t end = span_sums.end_of(product, span);
        T total = 0;
        for (std::int64_t term = span * product.span(); term < end;) {
            T of_span = 0;
            for (int chains = 0; chains < chains_in_a_span && term < end; ++chains) {
                T chain = 0;
                for (std::int64_t taken = 0; taken < product.chain && term < end; ++taken, ++term) {
                    chain = std::fma(left[product.depth.offset_of(term, of_left)],
                                     right[product.depth.offset_of(term, of_right)], chain);
                }
                of_span += chain;
            }
            total += of_span;
        }
        span_sums.cell(product, span, place) = narrow<T>(total);
    }
};

template <class T>
struct AddSpans {
    Product product;
    SpanSums<T> span_sums;

    void operator()(std::int64_t item) const {
        const ProductPlace place = ProductPlace::of(product, item);
        T total = 0;
        for (std::int64_t span = 0; span < span_sums.spans; ++span) {
            total += span_sums.at(product, span, place);
        }
        SpanSums<T>().cell(product, 0, place) = narrow<T>(total);
    }
};

}  // namespace twinrun::kernels::portable

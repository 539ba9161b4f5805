#include "kernels/portable/product.h"

#include "kernels/device/buffer.h"
#include "kernels/portable/cpu/product_loops.h"
#include "kernels/portable/cuda/product_tiles.h"
#include "kernels/portable/wide_types.h"

namespace twinrun::kernels::portable {
namespace {

template <class Tiles>
void launch_tiles(const Executor& executor, const Tiles& tiles) {
    cuda::launch(executor, tiles, tiles.tiles() * tiles.span_sums.spans, Tiles::most_threads);
}

template <class T>
void launch_product(const Executor& executor, const Product& product, SpanSums<T> span_sums) {
    const std::int64_t shorter_side = std::min(product.rows.count(), product.columns.count());
    if (!executor.is_cuda() || shorter_side < 4 || product.depth.count() == 0) {
        launch(executor, product.results() * span_sums.spans,
               MultiplyElements<T>{product, span_sums});
        return;
    }
    // Large tiles load less, but float64 lacks the registers, and a GPU needs many blocks.
    if constexpr (std::is_same_v<T, float>) {
        if (const cuda::MultiplyTiles<T, 8> large{product, span_sums};
            shorter_side > 64 && large.tiles() * span_sums.spans >= 128) {
            launch_tiles(executor, large);
            return;
        }
    }
    launch_tiles(executor, cuda::MultiplyTiles<T, 4>{product, span_sums});
}

template <class T>
void multiply_by_kernels(const Executor& executor, const Product& product) {
    constexpr std::int64_t results_that_fill_a_gpu = 1 << 21;
    constexpr std::int64_t most_span_sums = 1 << 26;
    const std::int64_t spans = ceil_div(product.depth.count(), product.span());
    if (spans <= 1 || product.results() >= results_that_fill_a_gpu ||
        spans * product.results() > most_span_sums) {
        launch_product<T>(executor, product, {});
        return;
    }
    const Buffer memory(executor, spans * product.results() * sizeof(T));
    const SpanSums<T> span_sums{memory.as<T>(), spans};
    launch_product(executor, product, span_sums);
    launch(executor, product.results(), AddSpans<T>{product, span_sums});
}

}  // namespace

void multiply(const Executor& executor, const Product& product) {
    if (product.results() == 0) {
        return;
    }
    visit_wide(product.type, [&]<class T>(T /*element*/) {
        if (executor.runs_functors() || product.depth.count() == 0) {
            multiply_by_kernels<T>(executor, product);
        } else {
            multiply_on_cpu<T>(executor, product);
        }
    });
}

}  // namespace twinrun::kernels::portable

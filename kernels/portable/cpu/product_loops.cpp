#include "kernels/portable/cpu/product_loops.h"

#include <vector>

#include "kernels/device/instruction_sets.h"
#include "kernels/device/launch.h"
#include "kernels/portable/cpu/product_panel.h"

namespace twinrun::kernels::portable {
namespace {

/// Fewer multiply-adds than this are not worth a second thread.
constexpr std::int64_t terms_for_a_thread = 1 << 16;

/// The same product with the two factors swapped, which changes no bit.
Product transposed(Product product) {
    std::swap(product.left, product.right);
    std::swap(product.rows, product.columns);
    for (ProductSpace* space : {&product.batch, &product.rows, &product.columns, &product.depth}) {
        for (ProductSpace::Offsets& strides : space->strides) {
            std::swap(strides[of_left], strides[of_right]);
        }
    }
    return product;
}

/// Roughly the cycles that the panels take for one product of the batch.
double cost_of(const Product& product, int lanes) {
    const auto count = [](const ProductSpace& space) { return static_cast<double>(space.count()); };
    const auto tiles = static_cast<double>(ceil_div(product.rows.count(), rows_in_a_tile));
    const auto vectors = static_cast<double>(ceil_div(product.columns.count(), lanes));
    const auto spans = static_cast<double>(ceil_div(product.depth.count(), product.span()));
    const double cycles_for_a_term = std::max(vectors * rows_in_a_tile / 2, 5.0);
    return tiles * cycles_for_a_term * count(product.depth) +
           1.5 * count(product.columns) * count(product.depth) /
               group_size(product.columns, of_right, lanes) +
           6 * count(product.columns) * count(product.rows) * spans /
               group_size(product.columns, of_result, lanes);
}

std::vector<std::int64_t> offsets_of(const ProductSpace& space, int tensor) {
    std::vector<std::int64_t> offsets(space.count());
    list_offsets(space, tensor, 0, offsets);
    return offsets;
}

/// This thread's memory for packed panels.
template <class T>
T* packing_room(std::int64_t count) {
    struct alignas(64) Line {
        std::array<T, 64 / sizeof(T)> elements;
    };
    thread_local std::vector<Line> room;
    room.resize(std::max<std::size_t>(room.size(), ceil_div(count * sizeof(T), sizeof(Line))));
    return room.front().elements.data();
}

/// What the threads of one product share.
template <class T>
struct SharedProduct {
    const Product& product;
    std::vector<std::int64_t> left_terms = offsets_of(product.depth, of_left);
    std::vector<std::int64_t> right_terms = offsets_of(product.depth, of_right);
    std::vector<std::int64_t> left_rows = offsets_of(product.rows, of_left);
    std::vector<std::int64_t> result_rows = offsets_of(product.rows, of_result);

    [[nodiscard]] const T* left(std::int64_t batch) const {
        return static_cast<const T*>(product.left) + product.batch.offset_of(batch, of_left);
    }
    [[nodiscard]] const T* right(std::int64_t batch) const {
        return static_cast<const T*>(product.right) + product.batch.offset_of(batch, of_right);
    }
    [[nodiscard]] T* result(std::int64_t batch) const {
        return static_cast<T*>(product.result) + product.batch.offset_of(batch, of_result);
    }
};

/// Tiles are numbered by batch, panel and rows, so that threads share few panels.
template <class T, int Bytes>
void multiply_tiles(const SharedProduct<T>& shared, std::int64_t tile, std::int64_t end) {
    const Product& product = shared.product;
    constexpr int most_columns = Panel<T, Bytes>::most_columns;
    const std::int64_t rows = product.rows.count();
    const std::int64_t depth = product.depth.count();
    const std::int64_t tiles = ceil_div(rows, rows_in_a_tile);
    const std::int64_t panels = ceil_div(product.columns.count(), most_columns);
    T* const packed = packing_room<T>(std::min(depth, product.span()) * most_columns);
    while (tile < end) {
        const std::int64_t batch = tile / tiles / panels;
        const std::int64_t taken = std::min(tiles - tile % tiles, end - tile);
        const std::int64_t first_row = tile % tiles * rows_in_a_tile;
        const std::int64_t row_count = std::min(taken * rows_in_a_tile, rows - first_row);
        Panel<T, Bytes> panel(product, tile / tiles % panels * most_columns, packed);
        for (std::int64_t term = 0; term < depth; term += product.span()) {
            const std::int64_t terms = std::min(product.span(), depth - term);
            panel.pack(shared.right(batch), OffsetList(shared.right_terms).subspan(term, terms));
            panel.multiply(shared.left(batch),
                           OffsetList(shared.left_rows).subspan(first_row, row_count),
                           OffsetList(shared.left_terms).subspan(term, terms), shared.result(batch),
                           OffsetList(shared.result_rows).subspan(first_row, row_count), term == 0);
        }
        tile += taken;
    }
}

template <class T>
void multiply_by_panels(const Executor& executor, const Product& product) {
    const int bytes = vector_bytes(executor);
    const std::int64_t columns = bytes / std::int64_t{sizeof(T)} * vectors_in_a_panel(bytes);
    const std::int64_t tiles = product.batch.count() * ceil_div(product.columns.count(), columns) *
                               ceil_div(product.rows.count(), rows_in_a_tile);
    const SharedProduct<T> shared{product};
    for_ranges(executor.cpu_threads, tiles,
               ceil_div(terms_for_a_thread, product.depth.count() * columns * rows_in_a_tile),
               [&](std::int64_t first, std::int64_t end) {
                   run_with_fma(executor,
                                [&](auto width) { multiply_tiles<T, width>(shared, first, end); });
               });
}

/// Sums `Count` results that lie side by side, as do their terms.
template <class T, int Bytes, int Count>
void multiply_neighbours(const SharedProduct<T>& shared, const T* left, const T* right, T* result) {
    constexpr int lanes = std::min<int>(Count, Bytes / sizeof(T));
    using V = Vector<T, lanes * sizeof(T)>;
    using Sums = std::array<V, Count / lanes>;
    const auto for_each = [](const auto& body) {
#pragma GCC unroll 4
        for (int at = 0; at < Count / lanes; ++at) {
            body(at);
        }
    };
    const std::int64_t depth = std::ssize(shared.left_terms);
    Sums total;
    Sums of_span;
    Sums chain;
    for_each([&](int at) { total[at] = of_span[at] = chain[at] = V{}; });
    for (std::int64_t term = 0, chains = 1; term < depth; ++chains) {
        for (const std::int64_t end = std::min(term + shared.product.chain, depth); term < end;
             ++term) {
            for_each([&](int at) {
                V a;
                V b;
                std::memcpy(&a, left + shared.left_terms[term] + at * lanes, sizeof(V));
                std::memcpy(&b, right + shared.right_terms[term] + at * lanes, sizeof(V));
                add_products(chain[at], a, b);
            });
        }
        for_each([&](int at) {
            of_span[at] += chain[at];
            chain[at] = V{};
            if (chains % chains_in_a_span == 0 || term == depth) {
                total[at] += of_span[at];
                of_span[at] = V{};
            }
        });
    }
    for_each([&](int at) { store_results(result + at * lanes, total[at]); });
}

/// For a depthwise convolution with its channels last: vectors go across the batch.
template <class T>
void multiply_across_batch(const Executor& executor, const Product& product) {
    const SharedProduct<T> shared{product};
    const std::vector<std::int64_t> right_columns = offsets_of(product.columns, of_right);
    const std::vector<std::int64_t> result_columns = offsets_of(product.columns, of_result);
    const int batch = static_cast<int>(product.batch.count());
    const std::int64_t columns = product.columns.count();
    const auto multiply_cells = [&](std::int64_t first, std::int64_t end) {
        run_with_fma(executor, [&]<int Bytes>(std::integral_constant<int, Bytes> /*width*/) {
            constexpr int most = Bytes / sizeof(T) * 4;
            for (std::int64_t cell = first; cell < end; ++cell) {
                const T* const left = shared.left(0) + shared.left_rows[cell / columns];
                const T* const right = shared.right(0) + right_columns[cell % columns];
                T* const result = shared.result(0) + shared.result_rows[cell / columns] +
                                  result_columns[cell % columns];
                for_each_group<most>(most, 0, batch, [&](auto size, int begin, int last) {
                    for (int at = begin; at < last; at += size) {
                        multiply_neighbours<T, Bytes, size>(shared, left + at, right + at,
                                                            result + at);
                    }
                });
            }
        });
    };
    for_ranges(executor.cpu_threads, product.rows.count() * columns,
               ceil_div(terms_for_a_thread, batch * product.depth.count()), multiply_cells);
}

}  // namespace

template <class T>
void multiply_on_cpu(const Executor& executor, const Product& product) {
    if (product.batch.rank == 1 && product.batch.strides[0] == ProductSpace::Offsets{1, 1, 1}) {
        multiply_across_batch<T>(executor, product);
        return;
    }
    const int lanes = vector_bytes(executor) / static_cast<int>(sizeof(T));
    const Product other = transposed(product);
    multiply_by_panels<T>(executor,
                          cost_of(other, lanes) < cost_of(product, lanes) ? other : product);
}

template void multiply_on_cpu<float>(const Executor&, const Product&);
template void multiply_on_cpu<double>(const Executor&, const Product&);

}  // namespace twinrun::kernels::portable

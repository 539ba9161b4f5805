#pragma once

// The tiled product, in the order that product.h states. It uses the plain arithmetic units, since
// tensor cores round differently in each generation.
//
// A block stages 16 terms of its rows and columns at a time in shared memory. Terms past the end
// are staged as zeros, which change no sum.

#include "kernels/portable/cuda/product_tiles.h"

namespace twinrun::kernels::cuda {

constexpr int staged_terms = 16;

/// One factor's part of a tile in shared memory: the rows of `left`, or the columns of `right`.
template <class T, int Tile>
struct StagedFactor {
    std::array<std::int64_t, Tile> line_offsets;
    std::array<std::int64_t, staged_terms> term_offsets;
    /// The padding keeps the threads that stage one line's terms on different banks.
    alignas(16) std::array<std::array<T, Tile + 4>, staged_terms> values;

    /// Lines past the end repeat the last one, and their results are dropped.
    void find_lines(const portable::ProductSpace& lines, std::int64_t first, int tensor) {
        if (const std::int64_t line = first + threadIdx.x; threadIdx.x < Tile) {
            line_offsets[threadIdx.x] =
                lines.offset_of(line < lines.count() ? line : lines.count() - 1, tensor);
        }
    }

    /// Neighbouring threads read along whichever index is contiguous.
    void stage(const T* data, std::int64_t terms, bool are_terms_contiguous) {
#pragma unroll
        for (int round = 0; round < Tile * staged_terms / 256; ++round) {
            const int at = round * 256 + static_cast<int>(threadIdx.x);
            const int term = are_terms_contiguous ? at % staged_terms : at / Tile;
            const int line = are_terms_contiguous ? at / staged_terms : at % Tile;
            values[term][line] = term < terms ? data[line_offsets[line] + term_offsets[term]] : 0;
        }
    }
};

/// A thread's lines come in groups of four, so that one instruction loads each group.
inline int line_in_tile(int thread, int number) {
    return number / 4 * 64 + thread * 4 + number % 4;
}

/// The sums of one thread.
template <class T, int Side>
struct ThreadTile {
    static constexpr int size = Side * Side;
    using Factor = StagedFactor<T, 16 * Side>;

    int row = static_cast<int>(threadIdx.x / 16);
    int column = static_cast<int>(threadIdx.x % 16);
    std::array<T, size> chains{};
    std::array<T, size> of_span{};

    void take_terms(const Factor& left, const Factor& right) {
#pragma unroll
        for (int term = 0; term < staged_terms; ++term) {
#pragma unroll
            for (int at = 0; at < size; ++at) {
                chains[at] =
                    std::fma(left.values[term][line_in_tile(row, at / Side)],
                             right.values[term][line_in_tile(column, at % Side)], chains[at]);
            }
        }
    }

    void end_chains() {
#pragma unroll
        for (int at = 0; at < size; ++at) {
            of_span[at] += chains[at];
            chains[at] = 0;
        }
    }

    /// Adds the span's sums to the cells in memory, which hold those of the earlier spans.
    void end_span(const MultiplyTiles<T, Side>& kernel, std::int64_t span,
                  const portable::ProductPlace& corner, bool is_first) {
        // A copy in local memory lets this loop stay rolled while the sums stay in registers.
        const std::array<T, size> sums = of_span;
        of_span = {};
        const std::int64_t rows = kernel.product.rows.count();
        const std::int64_t columns = kernel.product.columns.count();
#pragma unroll 1
        for (int at = 0; at < size; ++at) {
            const portable::ProductPlace place{corner.batch,
                                               corner.row + line_in_tile(row, at / Side),
                                               corner.column + line_in_tile(column, at % Side)};
            if (place.row < rows && place.column < columns) {
                T& cell = kernel.span_sums.cell(kernel.product, span, place);
                cell = narrow<T>(is_first ? sums[at] : cell + sums[at]);
            }
        }
    }
};

template <class T, int Side>
void run_kernel(const MultiplyTiles<T, Side>& kernel) {
    using portable::of_left;
    using portable::of_right;
    __shared__ StagedFactor<T, 16 * Side> left;
    __shared__ StagedFactor<T, 16 * Side> right;

    const portable::Product& product = kernel.product;
    const std::int64_t span = blockIdx.x / kernel.tiles();
    const std::int64_t tile = blockIdx.x % kernel.tiles();
    const portable::ProductPlace corner{
        tile / kernel.column_tiles() / kernel.row_tiles(),
        tile / kernel.column_tiles() % kernel.row_tiles() * 16 * Side,
        tile % kernel.column_tiles() * 16 * Side};
    left.find_lines(product.rows, corner.row, of_left);
    right.find_lines(product.columns, corner.column, of_right);
    const T* const left_data =
        static_cast<const T*>(product.left) + product.batch.offset_of(corner.batch, of_left);
    const T* const right_data =
        static_cast<const T*>(product.right) + product.batch.offset_of(corner.batch, of_right);

    const std::int64_t first = span * product.span();
    const std::int64_t end = kernel.span_sums.end_of(product, span);
    ThreadTile<T, Side> sums;
    for (std::int64_t term = first; term < end;) {
        const bool is_first = term == first;
        for (int chains = 0; chains < portable::chains_in_a_span && term < end; ++chains) {
            for (const std::int64_t next = term + product.chain; term < next && term < end;
                 term += staged_terms) {
                if (threadIdx.x < staged_terms) {
                    left.term_offsets[threadIdx.x] =
                        product.depth.offset_of(term + threadIdx.x, of_left);
                    right.term_offsets[threadIdx.x] =
                        product.depth.offset_of(term + threadIdx.x, of_right);
                }
                __syncthreads();
                left.stage(left_data, end - term, product.depth.inner_stride(of_left) == 1);
                right.stage(right_data, end - term, product.depth.inner_stride(of_right) == 1);
                __syncthreads();
                sums.take_terms(left, right);
            }
            sums.end_chains();
        }
        sums.end_span(kernel, span, corner, is_first);
    }
}

}  // namespace twinrun::kernels::cuda

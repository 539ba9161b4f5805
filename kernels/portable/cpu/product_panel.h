#pragma once

// A panel is a few vectors' worth of a product's columns. Its part of `right` is packed once for
// each span, and then meets every row, six at a time. `left` is read where it lies.

#include <span>

#include "kernels/portable/cpu/odometer.h"
#include "kernels/portable/cpu/vectors.h"
#include "kernels/portable/product.h"

namespace twinrun::kernels::portable {

constexpr int rows_in_a_tile = 6;

/// AVX-512 has 32 registers, and the others have 16.
constexpr int vectors_in_a_panel(int vector_bytes) {
    return vector_bytes == 64 ? 4 : 2;
}

using OffsetList = std::span<const std::int64_t>;

/// Lists the offsets of the positions from `first` on.
inline void list_offsets(const ProductSpace& space, int tensor, std::int64_t first,
                         std::span<std::int64_t> offsets) {
    const std::int64_t stride = space.inner_stride(tensor);
    Odometer<3> position(space, first);
    for (std::int64_t done = 0; done < std::ssize(offsets);) {
        const std::int64_t length = std::min(position.rest_of_row(), std::ssize(offsets) - done);
        for (std::int64_t at = 0; at < length; ++at) {
            offsets[done + at] = position.offset(tensor) + at * stride;
        }
        position.advance(length);
        done += length;
    }
}

/// The most elements, a power of two up to `most`, that lie side by side in each such group.
inline int group_size(const ProductSpace& space, int tensor, int most) {
    std::int64_t contiguous = 1;
    for (int at = space.rank - 1; at >= 0 && space.strides[at][tensor] == contiguous; --at) {
        contiguous *= space.sizes[at];
    }
    return contiguous == space.count()
               ? most
               : static_cast<int>(std::min<std::int64_t>(most, contiguous & -contiguous));
}

/// Calls `body(size, column)` for each group of columns. The size is a constant of its type, so
/// that a copy becomes a single instruction. Columns that fill no whole group get smaller ones.
template <int Most>
void for_each_group(int group, int first, int end, const auto& body) {
    const int last = group >= Most ? end - (end - first) % Most : first;
    if (last > first) {
        body(std::integral_constant<int, Most>(), first, last);
    }
    if constexpr (Most > 1) {
        for_each_group<Most / 2>(group, last, end, body);
    }
}

template <class T, int Bytes>
class Panel {
public:
    static constexpr int lanes = Bytes / sizeof(T);
    static constexpr int most_columns = lanes * vectors_in_a_panel(Bytes);

    /// `packed` is aligned for vectors, and has room for a span of `most_columns`.
    Panel(const Product& product, std::int64_t first_column, T* packed)
        : product_(&product),
          columns_(static_cast<int>(
              std::min<std::int64_t>(product.columns.count() - first_column, most_columns))),
          width_(static_cast<int>(ceil_div(columns_, lanes)) * lanes),
          right_group_(group_size(product.columns, of_right, lanes)),
          result_group_(group_size(product.columns, of_result, lanes)),
          packed_(packed) {
        list_offsets(product.columns, of_right, first_column,
                     std::span(right_offsets_).first(columns_));
        list_offsets(product.columns, of_result, first_column,
                     std::span(result_offsets_).first(columns_));
    }

    void pack(const T* right, OffsetList terms) {
        // A few terms at a time, so that a factor that is stored by columns is read by cache lines.
        constexpr std::size_t stretch = 16;
        for (std::size_t first = 0; first < terms.size(); first += stretch) {
            const OffsetList some = terms.subspan(first, std::min(stretch, terms.size() - first));
            T* const to = packed_ + first * width_;
            for (std::size_t term = 0; columns_ < width_ && term < some.size(); ++term) {
                std::memset(to + (term + 1) * width_ - lanes, 0, Bytes);
            }
            for_each_group<lanes>(right_group_, 0, columns_, [&](auto size, int begin, int end) {
                for (int column = begin; column < end; column += size) {
                    const T* const from = right + right_offsets_[column];
                    T* cell = to + column;
                    const int width = width_;
                    for (const std::int64_t term : some) {
                        std::memcpy(cell, from + term, size * sizeof(T));
                        cell += width;
                    }
                }
            });
        }
    }

    /// Sums the packed span for some rows, and adds that to the results unless it `is_first`.
    template <int Vectors = vectors_in_a_panel(Bytes)>
    void multiply(const T* left, OffsetList left_rows, OffsetList terms, T* result,
                  OffsetList result_rows, bool is_first) const {
        if constexpr (Vectors > 1) {
            if (width_ < Vectors * lanes) {
                multiply<Vectors - 1>(left, left_rows, terms, result, result_rows, is_first);
                return;
            }
        }
        for (std::size_t first = 0; first < left_rows.size(); first += rows_in_a_tile) {
            const std::size_t rows =
                std::min<std::size_t>(rows_in_a_tile, left_rows.size() - first);
            std::array<const T*, rows_in_a_tile> starts{};
            for (std::size_t row = 0; row < rows_in_a_tile; ++row) {
                starts[row] = left + left_rows[first + std::min(row, rows - 1)];
            }
            Tile<Vectors> sums;
            sum_span<Vectors>(starts, terms, sums);
            for (std::size_t row = 0; row < rows; ++row) {
                store(reinterpret_cast<const T*>(&sums[row * Vectors]),
                      result + result_rows[first + row], is_first);
            }
        }
    }

private:
    using V = Vector<T, Bytes>;
    template <std::size_t Vectors>
    using Tile = std::array<V, rows_in_a_tile * Vectors>;

    template <int Vectors>
    void sum_span(const std::array<const T*, rows_in_a_tile>& rows, OffsetList terms,
                  Tile<Vectors>& sums) const {
        const auto* packed = reinterpret_cast<const V*>(packed_);
        for (std::size_t first = 0; first < terms.size(); first += product_->chain) {
            Tile<Vectors> chains;
#pragma GCC unroll 24
            for (std::size_t at = 0; at < chains.size(); ++at) {
                chains[at] = V{};
            }
            const std::size_t end = std::min<std::size_t>(first + product_->chain, terms.size());
            for (std::size_t term = first; term < end; ++term, packed += Vectors) {
#pragma GCC unroll 24
                for (std::size_t at = 0; at < chains.size(); ++at) {
                    add_products(chains[at], rows[at / Vectors][terms[term]], packed[at % Vectors]);
                }
            }
#pragma GCC unroll 24
            for (std::size_t at = 0; at < chains.size(); ++at) {
                sums[at] = (first == 0 ? V{} : sums[at]) + chains[at];
            }
        }
    }

    void store(const T* sums, T* row, bool is_first) const {
        for_each_group<lanes>(result_group_, 0, columns_, [&](auto size, int begin, int end) {
            for (int column = begin; column < end; column += size) {
                using Group = Vector<T, size * sizeof(T)>;
                T* const cells = row + result_offsets_[column];
                Group earlier{};
                Group total{};
                if (!is_first) {
                    std::memcpy(&earlier, cells, sizeof(Group));
                }
                std::memcpy(&total, sums + column, sizeof(Group));
                total += earlier;
                store_results(cells, total);
            }
        });
    }

    const Product* product_;
    int columns_;
    int width_;  ///< The columns, rounded up to whole vectors.
    int right_group_;
    int result_group_;
    T* packed_;
    std::array<std::int64_t, most_columns> right_offsets_{};
    std::array<std::int64_t, most_columns> result_offsets_{};
};

}  // namespace twinrun::kernels::portable

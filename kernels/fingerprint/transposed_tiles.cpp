#include "kernels/fingerprint/transposed_tiles.h"

#include <algorithm>
#include <cstring>

#include "kernels/device/launch.h"

namespace twinrun::kernels {
namespace {

constexpr std::int64_t side = 16;
constexpr std::int64_t most_tile_columns = 4096;
constexpr std::int64_t least_tile_size = 32768;

template <class T>
using Square = std::array<T, side * side>;

/// Four perfect shuffles transpose a square of side 16, and compilers vectorise those.
template <class T>
Square<T> shuffled(const Square<T>& in) {
    constexpr std::size_t half = side * side / 2;
    Square<T> out;  // NOLINT(*-member-init): the loop fills it.
    for (std::size_t at = 0; at < half; ++at) {
        out[2 * at] = in[at];
        out[2 * at + 1] = in[half + at];
    }
    return out;
}

/// Element (row, column) goes from `from[column * stride + row]` to `to[row * pitch + column]`.
template <class T>
struct Transposition {
    const T* from;
    std::int64_t stride;
    T* to;
    std::int64_t pitch;

    void copy_square(std::int64_t row, std::int64_t column, std::int64_t width) const {
        Square<T> square;  // NOLINT(*-member-init): the loop fills it.
        for (std::int64_t line = 0; line < side; ++line) {
            const T* const source = from + (column + std::min(line, width - 1)) * stride + row;
            __builtin_prefetch(source + 2 * side * stride, 0, 2);
            std::memcpy(&square[line * side], source, side * sizeof(T));
        }
        const Square<T> turned = shuffled(shuffled(shuffled(shuffled(square))));
        for (std::int64_t line = 0; line < side; ++line) {
            std::memcpy(to + (row + line) * pitch + column, &turned[line * side], side * sizeof(T));
        }
    }

    /// It may write up to a square's side past the last row.
    void copy(std::int64_t rows, std::int64_t columns) const {
        const std::int64_t whole_rows = rows - rows % side;
        for (std::int64_t column = 0; column < columns; column += side) {
            // The last square overlaps the one before. In rows that are narrower than a square,
            // each line spills into the next row, which is written after it.
            const std::int64_t first = std::max<std::int64_t>(0, std::min(column, columns - side));
            for (std::int64_t row = 0; row < whole_rows; row += side) {
                copy_square(row, first, std::min(side, columns));
            }
        }
        for (std::int64_t column = 0; whole_rows < rows && column < columns; ++column) {
            for (std::int64_t row = whole_rows; row < rows; ++row) {
                to[row * pitch + column] = from[column * stride + row];
            }
        }
    }
};

}  // namespace

std::optional<TransposedTiles> TransposedTiles::of(const StridedView& view) {
    const int adjacent = view.rank - 2;
    return adjacent >= 0 && view.strides[adjacent] == 1 && view.sizes[adjacent] >= side &&
                   view.count() > 0
               ? std::optional(TransposedTiles(view))
               : std::nullopt;
}

TransposedTiles::TransposedTiles(const StridedView& view)
    : view_(view),
      columns_(view.sizes[view.rank - 1]),
      rows_(view.count() / columns_),
      tile_columns_(std::min(columns_, most_tile_columns)),
      tile_rows_(std::max(side, least_tile_size / tile_columns_ / side * side)) {}

std::int64_t TransposedTiles::count() const {
    return ceil_div(rows_, tile_rows_) * ceil_div(columns_, tile_columns_);
}

std::vector<Run> TransposedTiles::copy(std::int64_t tile, InstructionSet instructions) const {
    const std::int64_t tiles_down = ceil_div(rows_, tile_rows_);
    const std::int64_t first_row = tile % tiles_down * tile_rows_;
    const std::int64_t first_column = tile / tiles_down * tile_columns_;
    const std::int64_t rows = std::min(tile_rows_, rows_ - first_row);
    const std::int64_t columns = std::min(tile_columns_, columns_ - first_column);
    // Long rows are set a little apart, or a square's lines would all fall into one set of the
    // cache.
    const bool is_one_run = columns == columns_ && columns < most_tile_columns;
    const std::int64_t pitch = is_one_run ? columns : columns + side;

    return visit_element(view_.type, [&]<class Element>(Element /*element*/) {
        using T = BitsOf<Element>;
        thread_local std::vector<T> buffer;
        buffer.resize(std::max<std::size_t>(buffer.size(), rows * pitch + side));
        const std::int64_t adjacent_rows = view_.sizes[view_.rank - 2];
        for (std::int64_t done = 0; done < rows;) {
            const std::int64_t row = first_row + done;
            const std::int64_t count = std::min(rows - done, adjacent_rows - row % adjacent_rows);
            const Transposition<T> part{
                static_cast<const T*>(view_.data) + view_.offset_of(row * columns_ + first_column),
                view_.strides[view_.rank - 1], &buffer[done * pitch], pitch};
            run_with(instructions, [&] { part.copy(count, columns); });
            done += count;
        }
        std::vector<Run> runs(is_one_run ? 1 : rows);
        for (std::int64_t row = 0; row < std::ssize(runs); ++row) {
            runs[row] = {&buffer[row * pitch], view_.type, is_one_run ? rows * columns : columns,
                         (first_row + row) * columns_ + first_column};
        }
        return runs;
    });
}

}  // namespace twinrun::kernels

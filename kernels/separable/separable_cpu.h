#pragma once

// The CPU's fast path. It gives the same bits as DeterministicGather, in loops that vectorise.

#include <algorithm>

#include "kernels/device/instruction_sets.h"
#include "kernels/device/launch.h"
#include "kernels/separable/tap_tables.h"

namespace twinrun::kernels {

/// sums[i] += weight * values[i * stride]
template <class Sum, class T>
void add_scaled(Sum* __restrict sums, std::int64_t count, Sum weight, const T* __restrict values,
                std::int64_t stride) {
    if (stride == 1) {
        for (std::int64_t at = 0; at < count; ++at) {
            sums[at] += weight * widen(values[at]);
        }
    } else {
        for (std::int64_t at = 0; at < count; ++at) {
            sums[at] += weight * widen(values[at * stride]);
        }
    }
}

template <class T>
void store_narrowed(T* __restrict cells, std::int64_t stride, const std::vector<Wide<T>>& sums) {
    const Wide<T>* __restrict const from = sums.data();
    for (std::int64_t at = 0, count = std::ssize(sums); at < count; ++at) {
        cells[at * stride] = narrow<T>(from[at]);
    }
}

/// Computes one row of cells at a time. They share column sums, which vectorise along the row.
template <class T>
class RowGather {
public:
    RowGather(const SeparableArguments<T>& in, const SeparableAxis& columns)
        : in_(in),
          columns_(&columns),
          in_row_({}, {.map = columns.map, .source_stride = 1}, GroupBy::cell) {
        find_regular_stretch();
    }

    void operator()(std::int64_t first_line, std::int64_t end_line) const {
        std::vector<Wide<T>> column_sums(columns_->map.sources);
        std::vector<Wide<T>> sums(in_.columns.size);
        const std::int64_t height = in_.rows.size;
        for (std::int64_t line = first_line; line < end_line;) {
            // Finding an item takes four divisions, so the rows of one slice share them.
            SeparableItem<T> item = in_[line * in_.columns.size];
            const std::int64_t slice = line / height % in_.slices.size;
            const bool slice_repeats = line - height >= first_line && repeats(in_.slices, slice);
            for (std::int64_t row = line % height; row < height && line < end_line; ++row, ++line) {
                item.rows = in_.rows[row];
                T* const cells = item.cell_plane + item.offset();
                if (slice_repeats) {
                    copy_row(cells, cells - item.slices.offset + in_.slices[slice - 1].offset);
                    continue;
                }
                if (line == first_line || !repeats(in_.rows, row)) {
                    sum_columns(item, column_sums);
                    sum_cells(column_sums, sums);
                }
                store_narrowed(cells, columns_->cell_stride, sums);
            }
        }
    }

private:
    /// Whether that row or slice has the taps of the one before, as within a pooling window.
    static bool repeats(const TapTable<Wide<T>>& table, std::int64_t index) {
        return index > 0 &&
               std::ranges::equal(table[index - 1], table[index], [](auto before, auto now) {
                   return now.weight == before.weight && now.offset == before.offset;
               });
    }

    void copy_row(T* __restrict to, const T* __restrict from) const {
        for (std::int64_t at = 0, stride = columns_->cell_stride; at < in_.columns.size; ++at) {
            to[at * stride] = from[at * stride];
        }
    }

    /// Finds the longest stretch of cells whose taps are their left neighbour's, shifted by one
    /// source. Such a stretch vectorises, and covers nearly all of a row in a padding op.
    void find_regular_stretch() {
        const auto table = in_row_.view();
        const auto follows = [](auto left, auto right) {
            return right.weight == left.weight && right.offset == left.offset + 1;
        };
        for (std::int64_t begin = 0, end = 1; end <= table.size; ++end) {
            if (end == table.size || !std::ranges::equal(table[end - 1], table[end], follows)) {
                if (end - begin > std::max<std::int64_t>(stretch_end_ - stretch_begin_, 4)) {
                    stretch_begin_ = begin;
                    stretch_end_ = end;
                }
                begin = end;
            }
        }
    }

    void sum_columns(const SeparableItem<T>& item, std::vector<Wide<T>>& column_sums) const {
        std::ranges::fill(column_sums, Wide<T>{0});
        const std::int64_t length = std::ssize(column_sums) / columns_->runs;
        for (const auto slice : item.slices) {
            for (const auto row : item.rows) {
                for (std::int64_t run = 0; run < columns_->runs; ++run) {
                    add_scaled(
                        column_sums.data() + run * length, length, slice.weight * row.weight,
                        item.source_plane + slice.offset + row.offset + run * columns_->run_stride,
                        columns_->source_stride);
                }
            }
        }
    }

    void sum_cells(const std::vector<Wide<T>>& column_sums, std::vector<Wide<T>>& sums) const {
        const auto table = in_row_.view();
        const auto one_by_one = [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t cell = begin; cell < end; ++cell) {
                Wide<T> sum = 0;
                for (const auto tap : table[cell]) {
                    sum += tap.weight * column_sums[tap.offset];
                }
                sums[cell] = sum;
            }
        };
        one_by_one(0, stretch_begin_);
        if (const std::int64_t length = stretch_end_ - stretch_begin_; length > 0) {
            std::fill_n(&sums[stretch_begin_], length, Wide<T>{0});
            for (const auto tap : table[stretch_begin_]) {
                add_scaled(&sums[stretch_begin_], length, tap.weight, &column_sums[tap.offset], 1);
            }
        }
        one_by_one(stretch_end_, table.size);
    }

    SeparableArguments<T> in_;
    const SeparableAxis* columns_;
    OwnedTapTable<Wide<T>> in_row_;  ///< Offsets here are places in the column sums.
    std::int64_t stretch_begin_ = 0;
    std::int64_t stretch_end_ = 0;
};

/// Like RowGather, but for channels-last memory: it computes all channels of a row at a time.
template <class T>
class ChannelGather {
public:
    ChannelGather(const SeparableArguments<T>& in, const SeparableAxis& columns)
        : in_(in),
          channels_(in.channels),
          columns_(&columns),
          in_row_({}, {.map = columns.map, .source_stride = channels_.size}, GroupBy::cell) {
        in_.channels.size = 1;
    }

    void operator()(std::int64_t first_line, std::int64_t end_line) const {
        std::vector<Wide<T>> column_sums(columns_->map.sources * channels_.size);
        std::vector<Wide<T>> sums(channels_.size);
        const auto table = in_row_.view();
        for (std::int64_t line = first_line; line < end_line; ++line) {
            SeparableItem<T> item = in_[line * in_.columns.size];
            std::ranges::fill(column_sums, Wide<T>{0});
            for (const auto slice : item.slices) {
                for (const auto row : item.rows) {
                    add_row(column_sums.data(), slice.weight * row.weight,
                            item.source_plane + slice.offset + row.offset);
                }
            }
            for (std::int64_t column = 0; column < table.size; ++column) {
                std::ranges::fill(sums, Wide<T>{0});
                for (const auto tap : table[column]) {
                    add_scaled(sums.data(), channels_.size, tap.weight, &column_sums[tap.offset],
                               1);
                }
                item.columns = in_.columns[column];
                store_narrowed(item.cell_plane + item.offset(), channels_.cell_stride, sums);
            }
        }
    }

private:
    void add_row(Wide<T>* column_sums, Wide<T> weight, const T* row) const {
        const std::int64_t length = columns_->map.sources / columns_->runs;
        for (std::int64_t run = 0; run < columns_->runs; ++run) {
            for (std::int64_t column = 0; column < length; ++column) {
                add_scaled(column_sums + (run * length + column) * channels_.size, channels_.size,
                           weight,
                           row + run * columns_->run_stride + column * columns_->source_stride, 1);
            }
        }
    }

    SeparableArguments<T> in_;
    PlaneDimension channels_;
    const SeparableAxis* columns_;
    OwnedTapTable<Wide<T>> in_row_;  ///< Offsets here are places in the column sums.
};

template <class T>
void gather_on_cpu(int threads, const SeparableArguments<T>& in, const SeparableAxis& columns) {
    const auto run = [&](std::int64_t cells_a_line, const auto& gather) {
        for_ranges(threads, in.count() / cells_a_line, ceil_div(4096, cells_a_line),
                   [&](std::int64_t begin, std::int64_t end) {
                       run_with(best_instruction_set(), [&] { gather(begin, end); });
                   });
    };
    if (in.channels.source_stride == 1 && in.channels.size >= 4) {
        run(in.columns.size * in.channels.size, ChannelGather<T>(in, columns));
    } else {
        run(in.columns.size, RowGather<T>(in, columns));
    }
}

}  // namespace twinrun::kernels

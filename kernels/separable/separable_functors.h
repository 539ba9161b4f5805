#pragma once

// The work items of apply_separable. separable.h states their summation orders.

#include "kernels/device/atomic_add.h"
#include "kernels/device/shuffle.h"
#include "kernels/separable/plane_dimension.h"

namespace twinrun::kernels {

/// A link, seen from one of its ends.
template <class Weight>
struct Tap {
    std::int64_t offset;  ///< The memory offset of the link's other end.
    Weight weight;
};

struct TapGroup {
    std::int64_t first;
    std::int64_t count;
    std::int64_t offset;  ///< The memory offset of the end that these taps share.
};

template <class Weight>
struct Taps {
    const Tap<Weight>* first;
    std::int64_t count;
    std::int64_t offset;

    [[nodiscard]] const Tap<Weight>* begin() const { return first; }
    [[nodiscard]] const Tap<Weight>* end() const { return first + count; }
};

/// An axis's links, grouped by cell for a gather and by source for a scatter.
template <class Weight>
struct TapTable {
    std::int64_t size;
    const TapGroup* groups;
    const Tap<Weight>* taps;

    Taps<Weight> operator[](std::int64_t index) const {
        return {taps + groups[index].first, groups[index].count, groups[index].offset};
    }
};

/// One element, and the planes that it lies in.
template <class T>
struct SeparableItem {
    const T* source_plane;
    T* cell_plane;
    Taps<Wide<T>> slices;
    Taps<Wide<T>> rows;
    Taps<Wide<T>> columns;

    [[nodiscard]] std::int64_t offset() const {
        return slices.offset + rows.offset + columns.offset;
    }

    /// For a cell: the weighted sum of the linked slices and rows in one column of the source.
    [[nodiscard]] Wide<T> column_sum(std::int64_t column_offset) const {
        Wide<T> sum = 0;
        for (const auto slice : slices) {
            for (const auto row : rows) {
                sum += slice.weight * row.weight *
                       widen(source_plane[slice.offset + row.offset + column_offset]);
            }
        }
        return sum;
    }
};

template <class T>
struct SeparableArguments {
    const T* source;
    T* cells;
    PlaneDimension batch;
    PlaneDimension channels;
    TapTable<Wide<T>> slices;
    TapTable<Wide<T>> rows;
    TapTable<Wide<T>> columns;
    /// Set for channels-last memory, so that neighbouring items touch neighbouring elements.
    bool channels_innermost = false;

    [[nodiscard]] std::int64_t count() const {
        return batch.size * channels.size * slices.size * rows.size * columns.size;
    }

    /// Items are numbered in row-major order, with the channels second or innermost.
    SeparableItem<T> operator[](std::int64_t item) const {
        std::int64_t channel = 0;
        if (channels_innermost) {
            channel = item % channels.size;
            item /= channels.size;
        }
        const std::int64_t line = item / columns.size;
        const std::int64_t slice = line / rows.size;
        std::int64_t sample = slice / slices.size;
        if (!channels_innermost) {
            channel = sample % channels.size;
            sample /= channels.size;
        }
        return {source + sample * batch.source_stride + channel * channels.source_stride,
                cells + sample * batch.cell_stride + channel * channels.cell_stride,
                slices[slice % slices.size], rows[line % rows.size], columns[item % columns.size]};
    }
};

template <class T>
struct DeterministicGather {
    SeparableArguments<T> in;

    void operator()(std::int64_t item) const {
        const SeparableItem<T> cell = in[item];
        Wide<T> sum = 0;
        for (const auto column : cell.columns) {
            sum += column.weight * cell.column_sum(column.offset);
        }
        cell.cell_plane[cell.offset()] = narrow<T>(sum);
    }
};

/// This and GatherColumnSums are DeterministicGather in two passes, with the same bits. Here
/// `in.columns` is grouped by source, so each column of the source has a work item of its own.
template <class T>
struct SumColumns {
    SeparableArguments<T> in;
    Wide<T>* column_sums;

    void operator()(std::int64_t item) const {
        const SeparableItem<T> place = in[item];
        column_sums[item] = place.column_sum(place.columns.offset);
    }
};

/// The offsets of the taps in `in.columns` are the numbers of the source's columns.
template <class T>
struct GatherColumnSums {
    SeparableArguments<T> in;
    const Wide<T>* column_sums;
    std::int64_t source_columns;

    void operator()(std::int64_t item) const {
        const SeparableItem<T> cell = in[item];
        const Wide<T>* const line = column_sums + item / in.columns.size * source_columns;
        Wide<T> sum = 0;
        for (const auto column : cell.columns) {
            sum += column.weight * line[column.offset];
        }
        cell.cell_plane[cell.offset()] = narrow<T>(sum);
    }
};

template <class T>
struct ShuffledGather {
    SeparableArguments<T> in;
    std::uint64_t seed;

    void operator()(std::int64_t item) const {
        const SeparableItem<T> cell = in[item];
        const std::int64_t count = cell.slices.count * cell.rows.count * cell.columns.count;
        Shuffle order(count, draw(seed, item));
        T sum{};
        for (std::int64_t added = 0; added < count; ++added) {
            const std::int64_t pick = order.next();
            const std::int64_t line = pick / cell.columns.count;
            const auto slice = cell.slices.first[line / cell.rows.count];
            const auto row = cell.rows.first[line % cell.rows.count];
            const auto column = cell.columns.first[pick % cell.columns.count];
            sum = add_rounded(
                sum, weighted(slice.weight * row.weight * column.weight,
                              cell.source_plane[slice.offset + row.offset + column.offset]));
        }
        cell.cell_plane[cell.offset()] = sum;
    }
};

template <class T>
struct ClearCells {
    SeparableArguments<T> in;

    void operator()(std::int64_t item) const {
        const SeparableItem<T> cell = in[item];
        cell.cell_plane[cell.offset()] = T{};
    }
};

template <class T>
struct AtomicScatter {
    SeparableArguments<T> in;

    void operator()(std::int64_t item) const {
        const SeparableItem<T> source = in[item];
        const T value = source.source_plane[source.offset()];
        for (const auto slice : source.slices) {
            for (const auto row : source.rows) {
                for (const auto column : source.columns) {
                    atomic_add(source.cell_plane[slice.offset + row.offset + column.offset],
                               weighted(slice.weight * row.weight * column.weight, value));
                }
            }
        }
    }
};

}  // namespace twinrun::kernels

#pragma once

// The CPU's fast path. It gives the bits of the deterministic order without sorting, because a
// thread that owns a lane can simply walk its list.

#include <algorithm>
#include <atomic>

#include "kernels/device/instruction_sets.h"
#include "kernels/device/launch.h"
#include "kernels/scatter/scatter_functors.h"

namespace twinrun::kernels {

template <class T, bool Overwrites>
class ListWalk {
public:
    explicit ListWalk(const ScatterArguments<T>& in) : in_(in) {}

    /// Returns true only if it checked that every index is in range.
    [[nodiscard]] bool run(int threads) const {
        std::atomic<bool> were_in_range = true;
        const ScatterShape& shape = in_.shape;
        // With fewer groups than threads, each group is split into bands: of cells if whole rows
        // are scattered, and otherwise of columns, in whole cache lines.
        const std::int64_t bands = shape.groups >= threads ? 1 : threads;
        const std::int64_t width = ceil_div(shape.columns, 16 * bands) * 16;
        const std::int64_t height = ceil_div(shape.cells, bands);
        const bool in_rows = shape.columns > 1 && in_.cells.column_stride == 1 &&
                             in_.values.column_stride == 1 && in_.index.column_stride == 0 &&
                             in_.weights.column_stride == 0;
        for_ranges(
            threads, shape.groups * bands, ceil_div(4096 * bands, shape.entries * shape.columns),
            [&](std::int64_t begin, std::int64_t end) {
                run_with(best_instruction_set(), [&] {
                    const ScatterArguments<T> in = in_;  // A local copy, which no store can alias.
                    for (std::int64_t part = begin; part < end; ++part) {
                        const std::int64_t band = part % bands;
                        if (in_rows) {
                            walk_rows(in, part / bands, band * height,
                                      std::min((band + 1) * height, shape.cells));
                        }
                        if (in_rows || !walk_columns(in, part / bands, band * width,
                                                     std::min((band + 1) * width, shape.columns))) {
                            were_in_range.store(false, std::memory_order_relaxed);
                        }
                    }
                });
            });
        return were_in_range;
    }

private:
    static void put(T& cell, Wide<T> weight, T value) {
        if constexpr (Overwrites) {
            cell = value;
        } else {
            cell = add_rounded(cell, weighted(weight, value));
        }
    }

    [[nodiscard]] static Wide<T> weight_of(const ScatterArguments<T>& in, ListPlace at) {
        return in.weights.data != nullptr ? in.weights(at.group, at.entry, at.column) : in.weight;
    }

    static void put_entry(const ScatterArguments<T>& in, ListPlace at) {
        if (const std::int64_t target = in.index(at.group, at.entry, at.column);
            in.is_cell(target)) {
            put(in.cells(at.group, target, at.column), weight_of(in, at), in.value(at));
        }
    }

    static bool put_list(const ScatterArguments<T>& in, ListPlace at) {
        if (in.weights.data != nullptr || in.shape.fanout_bits != 0 || in.weight != 1 ||
            in.index.entry_stride != 1 || in.values.entry_stride != 1 ||
            in.cells.entry_stride != 1) {
            for (; at.entry < in.shape.entries; ++at.entry) {
                put_entry(in, at);
            }
            return false;
        }
        return put_adjacent(&in.cells(at.group, 0, at.column), in.shape.cells,
                            &in.index(at.group, 0, at.column), &in.values(at.group, 0, at.column),
                            in.shape.entries);
    }

    /// Not inlined, so that its loop keeps everything in registers.
    [[gnu::noinline]] static bool put_adjacent(T* cells, std::uint64_t cell_count,
                                               const std::int64_t* targets, const T* values,
                                               std::int64_t entries) {
        bool were_in_range = true;
#pragma GCC unroll 4
        for (std::int64_t entry = 0; entry < entries; ++entry) {
            const std::uint64_t target = targets[entry];
            if (target >= cell_count) [[unlikely]] {
                were_in_range = false;
                continue;
            }
            if constexpr (!Overwrites && std::is_floating_point_v<T>) {
                // A branch for the rare NaN is cheaper than choosing between two values each time.
                cells[target] += values[entry];
                if (std::isnan(cells[target])) [[unlikely]] {
                    cells[target] = narrow<T>(cells[target]);
                }
            } else {
                put(cells[target], 1, values[entry]);
            }
        }
        return were_in_range;
    }

    /// Handles adjacent columns that share one list, as the rows of an embedding do. It writes only
    /// the cells in [first, end).
    static void walk_rows(const ScatterArguments<T>& in, std::int64_t group, std::int64_t first,
                          std::int64_t end) {
        // Prefetch explicitly, because the hardware cannot predict the list's next index.
        constexpr std::int64_t lookahead = 12;
        constexpr std::int64_t line = 64 / sizeof(T);
        const auto with_row = [&](std::int64_t entry, const auto& use) {
            const std::int64_t target = entry < in.shape.entries ? in.index(group, entry, 0) : -1;
            if (target >= first && target < end) {
                use(&in.cells(group, target, 0),
                    &in.values(group, entry >> in.shape.fanout_bits, 0));
            }
        };
        for (std::int64_t entry = 0; entry < in.shape.entries; ++entry) {
            with_row(entry + lookahead, [&](T* cells, const T* values) {
                for (std::int64_t at = 0; at < std::min(in.shape.columns, 8 * line); at += line) {
                    __builtin_prefetch(cells + at, 1);
                    __builtin_prefetch(values + at);
                }
            });
            with_row(entry, [&](T* __restrict cells, const T* __restrict values) {
                const Wide<T> weight = weight_of(in, {group, entry, 0});
                for (std::int64_t column = 0; column < in.shape.columns; ++column) {
                    put(cells[column], weight, values[column]);
                }
            });
        }
    }

    static bool walk_columns(const ScatterArguments<T>& in, std::int64_t group, std::int64_t first,
                             std::int64_t end) {
        if (in.cells.column_stride != 1 || end - first <= 1) {
            bool were_in_range = true;
            for (std::int64_t column = first; column < end; ++column) {
                were_in_range &= put_list(in, {group, 0, column});
            }
            return were_in_range;
        }
        for (std::int64_t entry = 0; entry < in.shape.entries; ++entry) {
            for (std::int64_t column = first; column < end; ++column) {
                put_entry(in, {group, entry, column});
            }
        }
        return false;
    }

    ScatterArguments<T> in_;
};

}  // namespace twinrun::kernels

#pragma once

// A scatter by an index list. Each lane (group, column) has a list, whose entry e sends
// weight * values[group, e / fanout, column] to cells[group, index[group, e, column], column].
// Lists that lanes share have stride 0.
//
// Order, when adding. Each contribution, and each sum, is rounded to the cells' type.
//   deterministic  One writer a cell, adding to what the cell held in the order of the list.
//                  If a GPU may split cells, one with more than `scatter_chunk` entries has each
//                  whole chunk of its sorted list summed by itself, and added in its turn.
//   shuffled       The same in a drawn order.
//   atomic         One work item an entry, adding atomically.
// When overwriting, the winner is the last entry, a drawn one, or whichever arrives last.

#include <cstdint>

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"

namespace twinrun::kernels {

constexpr std::int64_t scatter_chunk = 1024;

/// Strides are in elements.
template <class T>
struct Lists {
    T* data = nullptr;
    std::int64_t group_stride = 0;
    std::int64_t entry_stride = 0;
    std::int64_t column_stride = 0;

    template <class Element>
    [[nodiscard]] Lists<Element> as() const {
        return {static_cast<Element*>(data), group_stride, entry_stride, column_stride};
    }

    /// `auto&`, because T may be void until `as` gives it a type.
    auto& operator()(std::int64_t group, std::int64_t entry, std::int64_t column) const {
        return data[group * group_stride + entry * entry_stride + column * column_stride];
    }
};

struct ScatterShape {
    std::int64_t groups;
    std::int64_t entries;
    std::int64_t columns;
    std::int64_t cells;   ///< The count for one lane. Entries with an index beyond it are skipped.
    int fanout_bits = 0;  ///< 2^fanout_bits entries in a row share a value.
};

struct ScatterProblem {
    ElementType type;
    bool overwrites = false;  ///< If set, any element type is allowed, and weights are ignored.
    ScatterShape shape;
    Lists<const std::int64_t> index;
    Lists<const void> values;
    Lists<const void> weights;  ///< Of type Wide<T>. If null, every entry uses `weight`.
    double weight = 1;
    Lists<void> cells;

    /// Required if `needs_sorted_lists`: each list's entry numbers, stably sorted by their indices,
    /// and the indices in that order.
    Lists<const std::int64_t> sorted_entries;
    Lists<const std::int64_t> sorted_index;
};

/// For CPU memory: whether every index is in [0, end).
bool all_within(const std::int64_t* indices, std::int64_t count, std::int64_t end, int threads);

/// Whether the caller must sort the lists. Sorting is left to the caller, which has PyTorch.
bool needs_sorted_lists(const Executor& executor, Order order);

/// Returns true only if it checked that every index is in range. Only the CPU's fastest path looks.
bool scatter(const Executor& executor, Schedule schedule, const ScatterProblem& problem);

}  // namespace twinrun::kernels

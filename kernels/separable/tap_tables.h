#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernels/device/buffer.h"
#include "kernels/separable/separable.h"
#include "kernels/separable/separable_functors.h"

namespace twinrun::kernels {

enum class GroupBy : std::uint8_t { cell, source };

/// A TapTable and its memory.
template <class Weight>
class OwnedTapTable {
public:
    OwnedTapTable(const Executor& executor, const SeparableAxis& axis, GroupBy group_by)
        : OwnedTapTable(executor, group(axis, group_by)) {}

    [[nodiscard]] TapTable<Weight> view() const {
        return {size_, groups_.as<TapGroup>(), taps_.as<Tap<Weight>>()};
    }

private:
    struct Grouped {
        std::vector<TapGroup> groups;
        std::vector<Tap<Weight>> taps;
    };

    OwnedTapTable(const Executor& executor, const Grouped& grouped)
        : size_(std::ssize(grouped.groups)),
          groups_(Buffer::of_table(executor, std::as_bytes(std::span(grouped.groups)))),
          taps_(Buffer::of_table(executor, std::as_bytes(std::span(grouped.taps)))) {}

    static Grouped group(const SeparableAxis& axis, GroupBy group_by) {
        const AxisMap& map = axis.map;
        const bool by_cell = group_by == GroupBy::cell;
        const auto offset_of = [&](std::int64_t index, bool is_cell) {
            const std::int64_t run = map.sources / axis.runs;
            return is_cell ? index * axis.cell_stride
                           : index / run * axis.run_stride + index % run * axis.source_stride;
        };
        Grouped grouped{std::vector<TapGroup>(by_cell ? map.cells : map.sources),
                        std::vector<Tap<Weight>>(map.links.size())};
        std::ranges::fill(std::as_writable_bytes(std::span(grouped.taps)), std::byte{0});
        for (const Link& link : map.links) {
            if (link.source < 0 || link.source >= map.sources || link.cell < 0 ||
                link.cell >= map.cells) {
                throw std::out_of_range("A link of a separable map points outside its axis.");
            }
            ++grouped.groups[by_cell ? link.cell : link.source].count;
        }
        std::int64_t first = 0;
        for (std::int64_t index = 0; TapGroup& group : grouped.groups) {
            first += std::exchange(group, {first, 0, offset_of(index++, by_cell)}).count;
        }
        for (const Link& link : map.links) {
            TapGroup& group = grouped.groups[by_cell ? link.cell : link.source];
            // Assign member by member, so that the struct's padding stays zero: the table cache
            // compares tables by their bytes.
            Tap<Weight>& tap = grouped.taps[group.first + group.count++];
            tap.offset = offset_of(by_cell ? link.source : link.cell, !by_cell);
            tap.weight = static_cast<Weight>(link.weight);
        }
        return grouped;
    }

    std::int64_t size_;
    Buffer groups_;
    Buffer taps_;
};

/// Owns a problem's tap tables, and provides the arguments that the functors take.
template <class T>
class SeparableTables {
public:
    SeparableTables(const Executor& executor, const SeparableProblem& problem, GroupBy group_by)
        : tables_{{{executor, problem.axes[0], group_by},
                   {executor, problem.axes[1], group_by},
                   {executor, problem.axes[2], group_by}}},
          arguments_{static_cast<const T*>(problem.source),
                     static_cast<T*>(problem.cells),
                     problem.batch,
                     problem.channels,
                     tables_[0].view(),
                     tables_[1].view(),
                     tables_[2].view()} {}

    [[nodiscard]] const SeparableArguments<T>& arguments() const { return arguments_; }

private:
    std::array<OwnedTapTable<Wide<T>>, 3> tables_;
    SeparableArguments<T> arguments_;
};

}  // namespace twinrun::kernels

#pragma once

// The work items of scatter: one for each entry of each lane. scatter.h states their orders.

#include "kernels/device/atomic_add.h"
#include "kernels/device/shuffle.h"
#include "kernels/scatter/scatter.h"

namespace twinrun::kernels {

struct ListPlace {
    std::int64_t group;
    std::int64_t entry;
    std::int64_t column;
};

template <class T>
struct ScatterArguments {
    ScatterShape shape;
    Lists<const std::int64_t> index;
    Lists<const std::int64_t> sorted_entries;
    Lists<const std::int64_t> sorted_index;
    Lists<const T> values;
    Lists<const Wide<T>> weights;
    Wide<T> weight;
    Lists<T> cells;

    [[nodiscard]] ListPlace place_of(std::int64_t item) const {
        const std::int64_t row = item / shape.columns;
        return {row / shape.entries, row % shape.entries, item % shape.columns};
    }

    [[nodiscard]] bool is_cell(std::int64_t target) const {
        return static_cast<std::uint64_t>(target) < static_cast<std::uint64_t>(shape.cells);
    }

    [[nodiscard]] T value(ListPlace at) const {
        return values(at.group, at.entry >> shape.fanout_bits, at.column);
    }

    [[nodiscard]] T contribution(ListPlace at) const {
        return weighted(weights.data != nullptr ? weights(at.group, at.entry, at.column) : weight,
                        value(at));
    }
};

/// A place in a lane's sorted list. The entries that aim at one cell are neighbours there, and form
/// a segment.
template <class T>
class SortedPlace {
public:
    SortedPlace(const ScatterArguments<T>& in, ListPlace place)
        : in_(&in),
          place_(place),
          target_(in.sorted_index(place.group, place.entry, place.column)) {}

    /// Whether the entry `distance` places further in the sorted list is in the same segment.
    [[nodiscard]] bool reaches(std::int64_t distance) const {
        const std::int64_t other = place_.entry + distance;
        return other >= 0 && other < in_->shape.entries &&
               in_->sorted_index(place_.group, other, place_.column) == target_;
    }

    [[nodiscard]] bool has_cell() const { return in_->is_cell(target_); }
    [[nodiscard]] bool starts_segment() const { return has_cell() && !reaches(-1); }

    [[nodiscard]] std::int64_t rest_of_segment() const {
        std::int64_t size = 1;
        while (reaches(size)) {
            ++size;
        }
        return size;
    }

    /// Returns the unsorted position of the entry `distance` places further in the sorted list.
    ListPlace operator[](std::int64_t distance) const {
        return {place_.group,
                in_->sorted_entries(place_.group, place_.entry + distance, place_.column),
                place_.column};
    }

    [[nodiscard]] T& cell() const { return in_->cells(place_.group, target_, place_.column); }

private:
    const ScatterArguments<T>* in_;
    ListPlace place_;
    std::int64_t target_;
};

/// The sums of the chunks of each sorted list. Only a chunk that lies wholly inside one segment,
/// and does not start it, has one.
template <class T>
struct ChunkSums {
    T* data;  ///< groups × chunks × columns

    [[nodiscard]] T& of(const ScatterShape& shape, ListPlace start) const {
        const std::int64_t chunk =
            start.group * (shape.entries / scatter_chunk) + start.entry / scatter_chunk;
        return data[chunk * shape.columns + start.column];
    }
};

/// One work item for each whole chunk of each lane.
template <class T>
struct SumChunks {
    ScatterArguments<T> in;
    ChunkSums<T> sums;

    void operator()(std::int64_t item) const {
        const std::int64_t chunks = in.shape.entries / scatter_chunk;
        const std::int64_t row = item / in.shape.columns;
        const ListPlace start{row / chunks, row % chunks * scatter_chunk, item % in.shape.columns};
        const SortedPlace<T> place(in, start);
        if (place.has_cell() && place.reaches(-1) && place.reaches(scatter_chunk - 1)) {
            T sum{};
            for (std::int64_t rank = 0; rank < scatter_chunk; ++rank) {
                sum = add_rounded(sum, in.contribution(place[rank]));
            }
            sums.of(in.shape, start) = sum;
        }
    }
};

/// Adds up each segment in the deterministic order. SumChunks must have run first, if there are
/// chunk sums.
template <class T>
struct AddSegments {
    ScatterArguments<T> in;
    ChunkSums<T> chunk_sums;

    void operator()(std::int64_t item) const {
        const ListPlace start = in.place_of(item);
        const SortedPlace<T> place(in, start);
        if (!place.starts_segment()) {
            return;
        }
        T sum = place.cell();
        for (std::int64_t rank = 0; place.reaches(rank);) {
            const ListPlace at{start.group, start.entry + rank, start.column};
            const bool is_summed = chunk_sums.data != nullptr && rank > 0 &&
                                   at.entry % scatter_chunk == 0 &&
                                   place.reaches(rank + scatter_chunk - 1);
            sum = add_rounded(
                sum, is_summed ? chunk_sums.of(in.shape, at) : in.contribution(place[rank]));
            rank += is_summed ? scatter_chunk : 1;
        }
        place.cell() = sum;
    }
};

template <class T>
struct AddShuffledSegments {
    ScatterArguments<T> in;
    std::uint64_t seed;

    void operator()(std::int64_t item) const {
        const SortedPlace<T> place(in, in.place_of(item));
        if (!place.starts_segment()) {
            return;
        }
        const std::int64_t size = place.rest_of_segment();
        Shuffle drawn(size, draw(seed, item));
        T sum = place.cell();
        for (std::int64_t added = 0; added < size; ++added) {
            sum = add_rounded(sum, in.contribution(place[drawn.next()]));
        }
        place.cell() = sum;
    }
};

template <class Bits>
struct OverwriteBySegments {
    ScatterArguments<Bits> in;
    Schedule schedule;

    void operator()(std::int64_t item) const {
        const SortedPlace<Bits> place(in, in.place_of(item));
        if (schedule.order != Order::shuffled) {
            if (place.has_cell() && !place.reaches(1)) {
                place.cell() = in.value(place[0]);
            }
        } else if (place.starts_segment()) {
            const std::uint64_t drawn = draw(schedule.seed, item) % place.rest_of_segment();
            place.cell() = in.value(place[static_cast<std::int64_t>(drawn)]);
        }
    }
};

template <class T>
struct AtomicAddEntries {
    ScatterArguments<T> in;

    void operator()(std::int64_t item) const {
        const ListPlace at = in.place_of(item);
        if (const std::int64_t target = in.index(at.group, at.entry, at.column);
            in.is_cell(target)) {
            atomic_add(in.cells(at.group, target, at.column), in.contribution(at));
        }
    }
};

template <class Bits>
struct OverwriteRacing {
    ScatterArguments<Bits> in;

    void operator()(std::int64_t item) const {
        const ListPlace at = in.place_of(item);
        if (const std::int64_t target = in.index(at.group, at.entry, at.column);
            in.is_cell(target)) {
            racing_store(in.cells(at.group, target, at.column), in.value(at));
        }
    }
};

}  // namespace twinrun::kernels

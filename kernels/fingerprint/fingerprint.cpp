#include "kernels/fingerprint/fingerprint.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "kernels/device/launch.h"
#include "kernels/fingerprint/transposed_tiles.h"

namespace twinrun::kernels {
namespace {

/// A chunk fits the cache, so hash and sketch together read memory once. Chunks have a fixed size
/// and are added in order, so the sketch does not depend on the thread count.
constexpr std::int64_t chunk_size = std::int64_t{1024} * sketch_size;

template <class T>
void copy_in_logical_order(const StridedView& view, std::int64_t begin, std::vector<T>& copy) {
    const std::int64_t row_size = view.sizes[view.rank - 1];
    const std::int64_t stride = view.strides[view.rank - 1];
    for (std::int64_t done = 0; done < std::ssize(copy);) {
        const T* const row = static_cast<const T*>(view.data) + view.offset_of(begin + done);
        const std::int64_t count =
            std::min(row_size - (begin + done) % row_size, std::ssize(copy) - done);
        if (stride == 1) {
            std::copy_n(row, count, &copy[done]);
        }
        for (std::int64_t at = 0; stride != 1 && at < count; ++at) {
            copy[done + at] = row[at * stride];
        }
        done += count;
    }
}

bool is_sketched(Detail detail) {
    return detail == Detail::full || detail == Detail::without_hash;
}

Hashed hashed_for(Detail detail) {
    return detail == Detail::signs ? Hashed::signs : Hashed::bits;
}

Fingerprint fingerprint_run(const Run& run, Detail detail, InstructionSet instructions) {
    Fingerprint result = is_sketched(detail) ? sketch_run(run, instructions) : Fingerprint{};
    if (detail != Detail::without_hash) {
        const RunHash hashed = hash_rows({run}, hashed_for(detail), instructions);
        result.hash = hashed.hash;
        result.largest_magnitude = hashed.largest_magnitude;
    }
    return result;
}

/// Adds the parts in their order, whichever thread has computed them.
Fingerprint sum_of_parts(std::int64_t count, int threads, const auto& fingerprint_part) {
    if (count <= 1) {
        return fingerprint_part(0);
    }
    std::vector<Fingerprint> parts(count);
    for_ranges(threads, count, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t part = begin; part < end; ++part) {
            parts[part] = fingerprint_part(part);
        }
    });
    Fingerprint result;
    for (const Fingerprint& part : parts) {
        result += part;
    }
    return result;
}

template <class T>
Fingerprint fingerprint_chunk(const StridedView& view, std::int64_t chunk, Detail detail,
                              InstructionSet instructions) {
    const std::int64_t begin = chunk * chunk_size;
    Run run{.type = view.type,
            .count = std::min(chunk_size, view.count() - begin),
            .first_index = begin};
    std::vector<T> copy;
    if (view.is_contiguous()) {
        run.data = static_cast<const T*>(view.data) + begin;
    } else {
        copy.resize(run.count);
        copy_in_logical_order(view, begin, copy);
        run.data = copy.data();
    }
    return fingerprint_run(run, detail, instructions);
}

Fingerprint fingerprint_tile(const TransposedTiles& tiles, std::int64_t tile, Detail detail,
                             InstructionSet instructions) {
    Fingerprint result;
    for (const Run& run : tiles.copy(tile, instructions)) {
        result += fingerprint_run(run, detail, instructions);
    }
    return result;
}

/// The dimension along which a transposed, sliced or channels-last view is adjacent in memory, or
/// -1.
int long_adjacent_dimension(const StridedView& view) {
    for (int dimension = 0; view.rank > 1 && dimension < view.rank; ++dimension) {
        if (view.strides[dimension] == 1 && view.sizes[dimension] >= 16) {
            return dimension;
        }
    }
    return -1;
}

/// Hashes `count` pieces on several threads. The hash is a sum, so their order does not matter.
Fingerprint hash_in_any_order(int threads, std::int64_t count, std::int64_t grain,
                              const auto& hash_pieces) {
    RunHash total;
    std::mutex adding;
    for_ranges(threads, count, grain, [&](std::int64_t begin, std::int64_t end) {
        const RunHash part = hash_pieces(begin, end);
        const std::scoped_lock lock(adding);
        total += part;
    });
    return {.hash = total.hash, .largest_magnitude = total.largest_magnitude};
}

/// Reads a strided view in place, as runs along the dimension that is adjacent in memory.
template <class T>
Fingerprint hash_in_memory_order(const StridedView& view, int dimension, Hashed hashed, int threads,
                                 InstructionSet instructions) {
    const std::int64_t length = view.sizes[dimension];
    std::int64_t inner = 1;
    for (int later = dimension + 1; later < view.rank; ++later) {
        inner *= view.sizes[later];
    }
    // Neighbouring runs differ in the last of the other dimensions.
    const bool is_last = dimension == view.rank - 1;
    const int across = view.rank - (is_last ? 2 : 1);
    const auto hash_runs = [&](std::int64_t begin, std::int64_t end) {
        RunHash sum;
        for (std::int64_t run = begin; run < end;) {
            const std::int64_t first = run / inner * inner * length + run % inner;
            const Rows rows{{static_cast<const T*>(view.data) + view.offset_of(first), view.type,
                             length, first, inner},
                            std::min(end - run, view.sizes[across] - run % view.sizes[across]),
                            view.strides[across],
                            is_last ? length : 1};
            sum += hash_rows(rows, hashed, instructions);
            run += rows.count;
        }
        return sum;
    };
    return hash_in_any_order(threads, view.count() / length, ceil_div(chunk_size, length),
                             hash_runs);
}

}  // namespace

Fingerprint fingerprint_on_cpu(const StridedView& view, Detail detail, int threads,
                               InstructionSet instructions) {
    return visit_element(view.type, [&]<class T>(T /*element*/) {
        if (!is_sketched(detail) && view.is_contiguous()) {
            return hash_in_any_order(
                threads, view.count(), chunk_size, [&](std::int64_t begin, std::int64_t end) {
                    return hash_rows(
                        {{static_cast<const T*>(view.data) + begin, view.type, end - begin, begin}},
                        hashed_for(detail), instructions);
                });
        }
        if (const int dimension = long_adjacent_dimension(view);
            !is_sketched(detail) && dimension >= 0) {
            return hash_in_memory_order<T>(view, dimension, hashed_for(detail), threads,
                                           instructions);
        }
        if (const auto tiles = TransposedTiles::of(view)) {
            return sum_of_parts(tiles->count(), threads, [&](std::int64_t tile) {
                return fingerprint_tile(*tiles, tile, detail, instructions);
            });
        }
        return sum_of_parts(ceil_div(view.count(), chunk_size), threads, [&](std::int64_t chunk) {
            return fingerprint_chunk<T>(view, chunk, detail, instructions);
        });
    });
}

std::uint64_t unordered_hash_on_cpu(const StridedView& view) {
    return hash_rows({{view.data, view.type, view.count(), 0, 0}}, Hashed::bits,
                     best_instruction_set())
        .hash;
}

}  // namespace twinrun::kernels

#pragma once

// The two halves of a running sum over one long line. The line is cut into tiles, each of which is
// summed by itself. Once every tile has been given its carry, which is the sum of all tiles before
// it, each is scanned by itself. Only finding the carries can race.
//
// A tile's sum adds its elements in eight interleaved lanes, and then those from left to right. All
// sums are in float32 (float64 for float64), and each result is rounded to its own type once.

#include <array>

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"

namespace twinrun::kernels {

constexpr std::int64_t scan_tile = 1024;

/// Contiguous.
struct ScannedLine {
    const void* values;
    std::int64_t count;
    std::int64_t tile_size = scan_tile;

    [[nodiscard]] std::int64_t tiles() const { return ceil_div(count, tile_size); }
    [[nodiscard]] std::int64_t end_of(std::int64_t tile) const {
        return (tile + 1) * tile_size < count ? (tile + 1) * tile_size : count;
    }
};

/// Writes a Wide<T> for each tile.
void sum_tiles(const Executor& executor, ElementType type, const ScannedLine& line, void* sums);

/// `carries` has a Wide<T> for each tile. `results` may be the line's own memory.
void scan_tiles(const Executor& executor, ElementType type, const ScannedLine& line,
                const void* carries, void* results);

template <class T>
struct SumTiles {
    ScannedLine line;
    Wide<T>* sums;

    void operator()(std::int64_t tile) const {
        constexpr int lane_count = 8;
        const T* const values = static_cast<const T*>(line.values);
        const std::int64_t end = line.end_of(tile);
        std::array<Wide<T>, lane_count> lanes{};
        std::int64_t at = tile * line.tile_size;
        for (; at + lane_count <= end; at += lane_count) {
            for (int lane = 0; lane < lane_count; ++lane) {
                lanes[lane] += widen(values[at + lane]);
            }
        }
        Wide<T> sum = 0;
        for (int lane = 0; lane < lane_count; ++lane) {
            sum += at + lane < end ? lanes[lane] + widen(values[at + lane]) : lanes[lane];
        }
        sums[tile] = sum;
    }
};

template <class T>
struct ScanTiles {
    ScannedLine line;
    const Wide<T>* carries;
    T* results;

    void operator()(std::int64_t tile) const {
        const T* const values = static_cast<const T*>(line.values);
        const std::int64_t end = line.end_of(tile);
        // The carry is added last, so that a large one does not round away each small element.
        const Wide<T> carry = carries[tile];
        Wide<T> sum = 0;
        for (std::int64_t at = tile * line.tile_size; at < end; ++at) {
            sum += widen(values[at]);
            results[at] = narrow<T>(carry + sum);
        }
    }
};

}  // namespace twinrun::kernels

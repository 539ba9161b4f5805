#pragma once

// Turns a sampling grid into the index list of a scatter: for each grid point, the input pixels
// that it was blended from, row by row, and their weights. No two work items share a cell.

#include <array>
#include <cmath>

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"
#include "kernels/separable/cubic.h"

namespace twinrun::kernels {

// Both enums have the same values as PyTorch's.
enum class GridFilter : std::uint8_t { bilinear, nearest, bicubic };
enum class GridBorder : std::uint8_t { zeros, border, reflection };

struct GridSampling {
    GridFilter filter;
    GridBorder border;
    bool align_corners;
    std::int64_t height;
    std::int64_t width;

    /// Each point has 2^fanout_bits taps.
    [[nodiscard]] int fanout_bits() const {
        if (filter == GridFilter::nearest) {
            return 0;
        }
        return filter == GridFilter::bilinear ? 2 : 4;
    }
};

/// `grid` is contiguous, with (x, y) for each point. A tap outside the image gets index -1.
/// `index` is of type int64, and `weights` of type Wide<T>.
void find_grid_taps(const Executor& executor, const GridSampling& sampling, ElementType type,
                    const void* grid, std::int64_t points, void* index, void* weights);

template <class T>
struct FindGridTaps {
    using Real = Wide<T>;

    GridSampling sampling;
    const T* grid;
    std::int64_t* index;
    Real* weights;

    struct AxisTap {
        std::int64_t pixel;
        Real weight;
    };

    /// Clamps or reflects a position into the image. With GridBorder::zeros it is left unchanged.
    [[nodiscard]] Real bounded(Real position, std::int64_t size) const {
        const auto last = static_cast<Real>(size - 1);
        if (sampling.border == GridBorder::zeros) {
            return position;
        }
        if (const Real edge = sampling.align_corners ? Real{0} : Real{-0.5}, span = last - 2 * edge;
            sampling.border == GridBorder::reflection && span > 0) {
            const Real distance = std::abs(position - edge);
            const Real phase = distance - std::floor(distance / (2 * span)) * (2 * span);
            position = edge + (phase <= span ? phase : 2 * span - phase);
        }
        if (position > last) {
            return last;
        }
        return position > 0 ? position : 0;
    }

    [[nodiscard]] AxisTap axis_tap(T coordinate, std::int64_t size, int tap) const {
        const Real from_edge = widen(coordinate) + 1;
        const Real position = sampling.align_corners
                                  ? from_edge / 2 * static_cast<Real>(size - 1)
                                  : (from_edge * static_cast<Real>(size) - 1) / 2;
        Real pixel = 0;
        Real weight = 1;
        if (sampling.filter == GridFilter::nearest) {
            pixel = std::rint(bounded(position, size));
        } else if (sampling.filter == GridFilter::bilinear) {
            const Real inside = bounded(position, size);
            pixel = std::floor(inside) + static_cast<Real>(tap);
            weight = 1 - std::abs(inside - pixel);
        } else {
            const Real unbounded = std::floor(position) + static_cast<Real>(tap - 1);
            pixel = bounded(unbounded, size);
            weight = cubic_weight(position - unbounded);
        }
        const bool inside = pixel >= 0 && pixel < static_cast<Real>(size);  // False for NaN too.
        return {inside ? static_cast<std::int64_t>(pixel) : -1, weight};
    }

    void operator()(std::int64_t point) const {
        const int side = 1 << (sampling.fanout_bits() / 2);
        std::array<AxisTap, 4> columns{};
        for (int tap = 0; tap < side; ++tap) {
            columns[tap] = axis_tap(grid[2 * point], sampling.width, tap);
        }
        std::int64_t entry = point << sampling.fanout_bits();
        for (int tap = 0; tap < side; ++tap) {
            const AxisTap row = axis_tap(grid[2 * point + 1], sampling.height, tap);
            for (int across = 0; across < side; ++across, ++entry) {
                const AxisTap column = columns[across];
                index[entry] = row.pixel < 0 || column.pixel < 0
                                   ? -1
                                   : row.pixel * sampling.width + column.pixel;
                weights[entry] = row.weight * column.weight;
            }
        }
    }
};

}  // namespace twinrun::kernels

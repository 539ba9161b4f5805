#pragma once

// Turns RoIAlign's boxes into the index list of a scatter. A box has bins, a bin has samples, and
// each sample was blended from four pixels. No two work items share a cell.

#include "kernels/device/elements.h"
#include "kernels/device/executor.h"

namespace twinrun::kernels {

struct BoxSampling {
    double scale;     ///< From a box's coordinates to pixels.
    bool is_aligned;  ///< Coordinates name pixels' corners, and a box may be smaller than a pixel.
    std::int64_t images;
    std::int64_t height;
    std::int64_t width;
    std::int64_t bins_down;
    std::int64_t bins_across;
    std::int64_t samples_a_side;  ///< If not above 0, a bin has one for each pixel that it spans.
    int sample_bits;              ///< Each bin has room for 2^sample_bits samples.
};

/// `boxes` is contiguous, with an image's number, left, top, right and bottom for each. A tap that
/// is not used gets index -1. `index` is of type int64, and counts the pixels of all images.
/// `weights` is of type Wide<T>.
void find_box_taps(const Executor& executor, const BoxSampling& sampling, ElementType type,
                   const void* boxes, std::int64_t samples, void* index, void* weights);

template <class T>
struct FindBoxTaps {
    using Real = Wide<T>;

    BoxSampling sampling;
    const T* boxes;
    std::int64_t* index;
    Real* weights;

    /// One direction of a box.
    struct Extent {
        Real start;
        Real bin_size;
        std::int64_t samples;
    };

    /// The two pixels around a sample, in one direction. `low` is -1 if the sample is outside.
    struct Neighbours {
        std::int64_t low = -1;
        std::int64_t high = -1;
        Real share_of_high = 0;
    };

    [[nodiscard]] Extent extent(T from, T to, std::int64_t bins) const {
        const Real offset = sampling.is_aligned ? Real{0.5} : Real{0};
        const Real start = widen(from) * static_cast<Real>(sampling.scale) - offset;
        const Real length = widen(to) * static_cast<Real>(sampling.scale) - offset - start;
        const Real bin_size =
            (sampling.is_aligned || length > 1 ? length : Real{1}) / static_cast<Real>(bins);
        if (sampling.samples_a_side > 0) {
            return {start, bin_size, sampling.samples_a_side};
        }
        return {start, bin_size,
                bin_size > 0 ? static_cast<std::int64_t>(-std::floor(-bin_size)) : 0};
    }

    static Neighbours neighbours(const Extent& along, std::int64_t bin, std::int64_t sample,
                                 std::int64_t size) {
        const Real position = along.start + static_cast<Real>(bin) * along.bin_size +
                              (static_cast<Real>(sample) + Real{0.5}) * along.bin_size /
                                  static_cast<Real>(along.samples);
        if (std::isnan(position) || position < -1 || position > static_cast<Real>(size)) {
            return {};
        }
        const Real inside = position > 0 ? position : 0;
        const auto low = static_cast<std::int64_t>(inside);
        if (low >= size - 1) {
            return {size - 1, size - 1, 0};
        }
        return {low, low + 1, inside - static_cast<Real>(low)};
    }

    void operator()(std::int64_t item) const {
        const std::int64_t bin = item >> sampling.sample_bits;
        const std::int64_t sample = item - (bin << sampling.sample_bits);
        const std::int64_t bin_row = bin / sampling.bins_across;
        const T* const box = boxes + bin_row / sampling.bins_down * 5;
        const Extent across = extent(box[1], box[3], sampling.bins_across);
        const Extent down = extent(box[2], box[4], sampling.bins_down);
        const std::int64_t samples = down.samples * across.samples;
        const Real image = widen(box[0]);
        Neighbours rows;
        Neighbours columns;
        if (sample < samples && image >= 0 && image < static_cast<Real>(sampling.images)) {
            rows = neighbours(down, bin_row % sampling.bins_down, sample / across.samples,
                              sampling.height);
            columns = neighbours(across, bin % sampling.bins_across, sample % across.samples,
                                 sampling.width);
        }
        for (int tap = 0; tap < 4; ++tap) {
            index[4 * item + tap] = -1;
            weights[4 * item + tap] = 0;
            if (rows.low >= 0 && columns.low >= 0) {
                const bool is_lower = tap >= 2;
                const bool is_right = tap % 2 == 1;
                const std::int64_t row = static_cast<std::int64_t>(image) * sampling.height +
                                         (is_lower ? rows.high : rows.low);
                index[4 * item + tap] =
                    row * sampling.width + (is_right ? columns.high : columns.low);
                weights[4 * item + tap] =
                    (is_lower ? rows.share_of_high : 1 - rows.share_of_high) *
                    (is_right ? columns.share_of_high : 1 - columns.share_of_high) /
                    static_cast<Real>(samples);
            }
        }
    }
};

}  // namespace twinrun::kernels

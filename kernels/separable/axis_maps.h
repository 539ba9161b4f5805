#pragma once

// One axis of each op's backward, in the terms of its forward: the positions of the forward's
// output are the sources, and those of its input are the cells.

#include <optional>

#include "kernels/separable/separable.h"

namespace twinrun::kernels {

enum class Filter : std::uint8_t { linear, cubic };

struct Resize {
    std::int64_t input_size;
    std::int64_t output_size;
    bool align_corners = false;
    std::optional<double> scale_factor;
};

/// Coordinates have the precision that PyTorch gives them for `type`.
AxisMap interpolation_axis(Filter filter, const Resize& resize, ElementType type);

/// The same with antialiasing, which widens the filter where the image shrinks.
AxisMap antialiased_axis(Filter filter, const Resize& resize, ElementType type);

/// With `from_centres`, as "nearest-exact".
AxisMap nearest_axis(const Resize& resize, bool from_centres);

/// The map of the op's forward, with the sources and the cells exchanged.
AxisMap reversed(AxisMap axis);

enum class Border : std::uint8_t { reflect, replicate };

/// Negative padding crops.
AxisMap padding_axis(Border border, std::int64_t size, std::int64_t before, std::int64_t after);

AxisMap adaptive_average_axis(std::int64_t input_size, std::int64_t output_size);

/// A sliding window, which at step i starts at i * stride - padding.
struct Window {
    std::int64_t size;
    std::int64_t stride;
    std::int64_t padding;
    std::int64_t dilation = 1;
};

/// Without a divisor, each window is divided by its own length, with or without the padding in it.
AxisMap average_axis(std::int64_t input_size, std::int64_t output_size, const Window& window,
                     bool count_padding, std::optional<double> divisor);

/// For a transposed convolution: source k * steps + i is place k in the window of step i.
AxisMap col2im_axis(std::int64_t steps, std::int64_t cells, const Window& window);

}  // namespace twinrun::kernels

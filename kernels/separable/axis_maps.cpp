#include "kernels/separable/axis_maps.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/separable/cubic.h"

namespace twinrun::kernels {
namespace {

/// How far one output position moves along the input.
template <class Real>
Real input_step(const Resize& resize) {
    if (resize.align_corners) {
        return resize.output_size > 1 ? static_cast<Real>(resize.input_size - 1) /
                                            static_cast<Real>(resize.output_size - 1)
                                      : Real{0};
    }
    if (resize.scale_factor && *resize.scale_factor > 0) {
        return static_cast<Real>(1 / *resize.scale_factor);
    }
    return static_cast<Real>(resize.input_size) / static_cast<Real>(resize.output_size);
}

template <class Real>
AxisMap interpolation_axis(Filter filter, const Resize& resize) {
    AxisMap axis{.sources = resize.output_size, .cells = resize.input_size};
    const Real step = input_step<Real>(resize);
    const Real centre = resize.align_corners ? Real{0} : Real{0.5};
    const std::int64_t last = resize.input_size - 1;
    const std::int64_t reach = filter == Filter::linear ? 1 : 2;
    for (std::int64_t output = 0; output < resize.output_size; ++output) {
        const Real position =
            std::clamp(step * (static_cast<Real>(output) + centre) - centre,
                       filter == Filter::linear ? Real{0} : Real{-1}, static_cast<Real>(last + 1));
        const auto before = std::min(static_cast<std::int64_t>(std::floor(position)), last);
        const Real fraction = std::min(position - static_cast<Real>(before), Real{1});
        for (std::int64_t tap = 1 - reach; tap <= reach; ++tap) {
            const Real linear = tap == 0 ? 1 - fraction : fraction;
            axis.links.push_back({output, std::clamp<std::int64_t>(before + tap, 0, last),
                                  filter == Filter::linear
                                      ? linear
                                      : cubic_weight(fraction - static_cast<Real>(tap))});
        }
    }
    return axis;
}

/// Pillow's filters. Its cubic one is Keys's with a = -0.5, where plain interpolation has -0.75.
template <class Real>
Real antialiasing_weight(Filter filter, Real offset) {
    const Real x = std::abs(offset);
    if (filter == Filter::linear) {
        return std::max<Real>(1 - x, 0);
    }
    if (x < 1) {
        return (Real{1.5} * x - Real{2.5}) * x * x + 1;
    }
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * Real{-0.5} : 0;
}

template <class Real>
AxisMap antialiased_axis(Filter filter, const Resize& resize) {
    AxisMap axis{.sources = resize.output_size, .cells = resize.input_size};
    const Real step = input_step<Real>(resize);
    const Real stretch = std::max(step, Real{1});
    const Real reach = filter == Filter::linear ? stretch : 2 * stretch;
    constexpr Real half = 0.5;
    for (std::int64_t output = 0; output < resize.output_size; ++output) {
        const Real centre = step * (static_cast<Real>(output) + half);
        const auto edge = [&](Real offset) {
            return std::clamp<std::int64_t>(
                static_cast<std::int64_t>(std::floor(centre + offset + half)), 0,
                resize.input_size);
        };
        const auto weight = [&](std::int64_t cell) {
            return antialiasing_weight(filter, (static_cast<Real>(cell) - centre + half) / stretch);
        };
        Real total = 0;
        for (std::int64_t cell = edge(-reach); cell < edge(reach); ++cell) {
            total += weight(cell);
        }
        for (std::int64_t cell = edge(-reach); cell < edge(reach); ++cell) {
            axis.links.push_back({output, cell, total == 0 ? weight(cell) : weight(cell) / total});
        }
    }
    return axis;
}

void link_window(AxisMap& axis, std::int64_t source, std::int64_t begin, std::int64_t end,
                 double divisor) {
    for (std::int64_t cell = begin; cell < end; ++cell) {
        axis.links.push_back({source, cell, 1 / divisor});
    }
}

}  // namespace

AxisMap interpolation_axis(Filter filter, const Resize& resize, ElementType type) {
    if (resize.input_size <= 0 || resize.output_size <= 0) {
        throw std::invalid_argument("An interpolation needs input and output sizes above zero.");
    }
    return type == ElementType::float64 ? interpolation_axis<double>(filter, resize)
                                        : interpolation_axis<float>(filter, resize);
}

AxisMap antialiased_axis(Filter filter, const Resize& resize, ElementType type) {
    return type == ElementType::float64 ? antialiased_axis<double>(filter, resize)
                                        : antialiased_axis<float>(filter, resize);
}

AxisMap nearest_axis(const Resize& resize, bool from_centres) {
    AxisMap axis{.sources = resize.output_size, .cells = resize.input_size};
    const auto step = input_step<float>(resize);
    for (std::int64_t output = 0; output < resize.output_size; ++output) {
        const float position = (static_cast<float>(output) + (from_centres ? 0.5F : 0)) * step;
        axis.links.push_back(
            {output, std::min(static_cast<std::int64_t>(position), resize.input_size - 1), 1});
    }
    return axis;
}

AxisMap reversed(AxisMap axis) {
    std::swap(axis.sources, axis.cells);
    for (Link& link : axis.links) {
        std::swap(link.source, link.cell);
    }
    std::ranges::stable_sort(axis.links, {}, &Link::source);
    return axis;
}

AxisMap padding_axis(Border border, std::int64_t size, std::int64_t before, std::int64_t after) {
    AxisMap axis{.sources = before + size + after, .cells = size};
    for (std::int64_t source = 0; source < axis.sources; ++source) {
        const std::int64_t position = source - before;
        const std::int64_t nearest = std::max<std::int64_t>(std::min(position, size - 1), 0);
        axis.links.push_back(
            {source, border == Border::reflect ? 2 * nearest - position : nearest, 1});
    }
    return axis;
}

AxisMap adaptive_average_axis(std::int64_t input_size, std::int64_t output_size) {
    AxisMap axis{.sources = output_size, .cells = input_size};
    for (std::int64_t source = 0; source < output_size; ++source) {
        const std::int64_t begin = source * input_size / output_size;
        const std::int64_t end = ceil_div((source + 1) * input_size, output_size);
        link_window(axis, source, begin, end, static_cast<double>(end - begin));
    }
    return axis;
}

AxisMap average_axis(std::int64_t input_size, std::int64_t output_size, const Window& window,
                     bool count_padding, std::optional<double> divisor) {
    AxisMap axis{.sources = output_size, .cells = input_size};
    for (std::int64_t source = 0; source < output_size; ++source) {
        const std::int64_t padded_begin = source * window.stride - window.padding;
        const std::int64_t padded_end =
            std::min(padded_begin + window.size, input_size + window.padding);
        const std::int64_t begin = std::max<std::int64_t>(padded_begin, 0);
        const std::int64_t end = std::min(padded_end, input_size);
        const std::int64_t length = count_padding ? padded_end - padded_begin : end - begin;
        link_window(axis, source, begin, end, divisor.value_or(static_cast<double>(length)));
    }
    return axis;
}

AxisMap col2im_axis(std::int64_t steps, std::int64_t cells, const Window& window) {
    AxisMap axis{.sources = window.size * steps, .cells = cells};
    for (std::int64_t source = 0; source < axis.sources; ++source) {
        const std::int64_t cell =
            source % steps * window.stride - window.padding + source / steps * window.dilation;
        if (cell >= 0 && cell < cells) {
            axis.links.push_back({source, cell, 1});
        }
    }
    return axis;
}

}  // namespace twinrun::kernels

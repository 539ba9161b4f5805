#include "ui/tensor/plane_images.h"

#include <cmath>

#include "core/tensors/elements.h"

namespace twinrun::ui {
namespace {

constexpr int longest_side = 1024;

/// Draws a plane's elements into an image. In a large plane, several elements share a pixel.
class Raster {
public:
    Raster(const PlaneLayout& layout, const PlaneChoice& choice, std::int64_t elements)
        : columns_(layout.columns),
          first_(choice.plane * layout.plane_size()),
          end_(std::min(elements, first_ + layout.plane_size())),
          wanted_(0, 0, static_cast<int>(layout.columns), static_cast<int>(layout.rows)) {
        if (is_large(layout)) {
            wanted_ &= choice.window.toAlignedRect();
        }
        factor_ = std::max(wanted_.width(), wanted_.height()) / (longest_side + 1) + 1;
    }

    [[nodiscard]] QSize pixels() const {
        return {(wanted_.width() + factor_ - 1) / factor_,
                (wanted_.height() + factor_ - 1) / factor_};
    }
    [[nodiscard]] QRect region() const { return {wanted_.topLeft(), pixels() * factor_}; }

    void for_each_in_plane(const auto& visit) const {
        for (std::int64_t index = first_; index < end_; ++index) {
            visit(index);
        }
    }

    /// Of the shades that share a pixel, the one with the largest `weight(shade)` is kept.
    [[nodiscard]] QImage draw(const auto& shade_of, const auto& weight) const {
        QImage image(pixels(), QImage::Format_Indexed8);
        image.fill(shades::blank);
        for (int y = 0; y < wanted_.height(); ++y) {
            uchar* const line = image.scanLine(y / factor_);
            const std::int64_t start = first_ + (wanted_.top() + y) * columns_ + wanted_.left();
            for (int x = 0; x < wanted_.width() && start + x < end_; ++x) {
                uchar& pixel = line[x / factor_];
                if (const Shade shade = shade_of(start + x);
                    pixel == shades::blank || weight(shade) > weight(pixel)) {
                    pixel = shade;
                }
            }
        }
        return image;
    }

private:
    std::int64_t columns_;
    std::int64_t first_;
    std::int64_t end_;
    QRect wanted_;
    int factor_ = 1;
};

QImage draw_values(const Raster& raster, const Tensor& tensor, double largest) {
    return raster.draw(
        [&](std::int64_t index) {
            const double value = value_at(tensor, index);
            return std::isfinite(value) ? shade_at(0.5 + (value == 0 ? 0 : value / largest / 2))
                                        : shades::not_finite;
        },
        [](Shade shade) { return std::abs(shade - shade_at(0.5)); });
}

}  // namespace

bool is_large(const PlaneLayout& layout) {
    return std::max(layout.rows, layout.columns) > longest_side;
}

PlaneImages render_plane(const Inspection& inspection, const PlaneChoice& choice) {
    const Tensor& shown = *inspection.shown();
    const Raster raster(PlaneLayout(shown.shape), choice, element_count(shown));
    PlaneImages images{.region = raster.region()};

    std::vector<std::size_t> runs;
    for (const std::size_t run : {0, 1}) {
        if (const auto& tensor = inspection.tensors[run]; tensor && are_alike(*tensor, shown)) {
            runs.push_back(run);
            raster.for_each_in_plane([&](std::int64_t index) {
                const double size = std::abs(value_at(*tensor, index));
                images.has_non_finite |= !std::isfinite(size);
                images.largest_value =
                    std::max(images.largest_value, std::isfinite(size) ? size : 0);
            });
        }
    }
    for (const std::size_t run : runs) {
        images.runs[run] = draw_values(raster, *inspection.tensors[run], images.largest_value);
    }
    if (const auto& difference = inspection.difference) {
        const auto kind = static_cast<std::size_t>(choice.kind);
        if (difference->least[kind] > 0) {
            images.decades = {std::log10(difference->least[kind]),
                              std::log10(difference->largest[kind])};
        }
        const Tensor& b = *inspection.tensors[1];
        images.difference = raster.draw(
            [&](std::int64_t index) {
                return bits_at(shown, index) == bits_at(b, index)
                           ? shades::equal
                           : images.decades.shade_of(difference_at(shown, b, index, choice.kind));
            },
            std::identity());
    }
    if (!inspection.contested.empty()) {
        images.collisions = raster.draw(
            [&](std::int64_t index) {
                return static_cast<Shade>(std::ranges::binary_search(inspection.contested, index));
            },
            std::identity());
    }
    return images;
}

PlaneChoice default_choice(const Inspection& inspection) {
    const PlaneLayout layout(inspection.shown()->shape);
    return {.plane = inspection.difference ? inspection.difference->worst / layout.plane_size() : 0,
            .window = QRectF(0, 0, static_cast<double>(layout.columns),
                             static_cast<double>(layout.rows))};
}

}  // namespace twinrun::ui

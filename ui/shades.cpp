#include "ui/shades.h"

#include <QPaintEngine>
#include <QPainter>
#include <cmath>
#include <span>

#include "ui/colours.h"

namespace twinrun::ui {
namespace {

constexpr int swatch_side = 10;
constexpr int legend_gap = 4;

QList<QRgb> colours_through(std::span<const QColor> stops, const QPalette& palette) {
    QList<QRgb> table{qRgba(0, 0, 0, 0), colours::equal(palette).rgb()};
    for (std::size_t shade = shades::lowest; shade <= shades::highest; ++shade) {
        const float place = static_cast<float>((shade - shades::lowest) * (stops.size() - 1)) /
                            (shades::highest - shades::lowest);
        const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
        table
            << colours::blend(stops[stop + 1], stops[stop], place - static_cast<float>(stop)).rgb();
    }
    return table << palette.color(QPalette::Text).rgb();
}

}  // namespace

Shade shade_at(double share) {
    return static_cast<Shade>(shades::lowest +
                              std::clamp(share, 0.0, 1.0) * (shades::highest - shades::lowest));
}

Shade Decades::shade_of(double distance) const {
    if (!std::isfinite(distance)) {
        return shades::not_finite;
    }
    if (distance <= 0 || highest <= lowest) {
        return shades::lowest;
    }
    return shade_at((std::log10(distance) - lowest) / (highest - lowest));
}

QList<QRgb> distance_colours(const QPalette& palette) {
    // Plasma's two ends are left out: they would vanish in the dark theme or glare in the light.
    static constexpr std::array plasma{
        QColor(0x41, 0x04, 0x9d), QColor(0x6a, 0x00, 0xa8), QColor(0x8f, 0x0d, 0xa4),
        QColor(0xb1, 0x2a, 0x90), QColor(0xcc, 0x47, 0x78), QColor(0xe1, 0x64, 0x62),
        QColor(0xf2, 0x84, 0x4b), QColor(0xfc, 0xa6, 0x36), QColor(0xfc, 0xce, 0x25)};
    return colours_through(plasma, palette);
}

QList<QRgb> value_colours(const QPalette& palette) {
    return colours_through(std::array{colours::blue, colours::equal(palette), colours::vermillion},
                           palette);
}

double pixel_ratio(const QPainter& painter) {
    const QPaintEngine::Type type = painter.paintEngine()->type();
    constexpr double for_print = 3;
    return type == QPaintEngine::SVG || type == QPaintEngine::Pdf ? for_print
                                                                  : painter.deviceTransform().m11();
}

void draw_cells(QPainter& painter, const QRectF& target, const QImage& cells) {
    const QSize pixels = (target.size() * pixel_ratio(painter)).toSize();
    painter.drawImage(target,
                      cells.convertToFormat(QImage::Format_ARGB32_Premultiplied).scaled(pixels));
}

int ScaleLegend::width(const QFont& font, int bar_width) const {
    const QFontMetrics metrics(font);
    int total =
        low.isEmpty() ? 0 : metrics.horizontalAdvance(low + high) + bar_width + 2 * legend_gap;
    for (const auto& swatch : swatches) {
        total += swatch_side + metrics.horizontalAdvance(swatch.first) + 3 * legend_gap;
    }
    return total;
}

void ScaleLegend::draw(QPainter& painter, const QRect& area) const {
    int x = area.left();
    const auto write = [&](const QString& text) {
        const int advance = painter.fontMetrics().horizontalAdvance(text);
        painter.drawText(QRect(x, area.top(), advance + legend_gap, area.height()),
                         Qt::AlignVCenter | Qt::TextDontClip, text);
        x += advance + legend_gap;
    };
    const int top = area.center().y() - swatch_side / 2 + 1;
    for (const auto& [name, colour] : swatches) {
        painter.fillRect(x, top, swatch_side, swatch_side, colour);
        x += swatch_side + legend_gap;
        write(name);
        x += legend_gap;
    }
    if (low.isEmpty()) {
        return;
    }
    write(low);
    QImage bar(shades::highest - shades::lowest + 1, 1, QImage::Format_RGB32);
    for (int place = 0; place < bar.width(); ++place) {
        bar.setPixel(place, 0, colours[shades::lowest + place]);
    }
    const int bar_width = std::max(area.width() - width(painter.font(), 0), swatch_side);
    draw_cells(painter, QRect(x, top, bar_width, swatch_side), bar);
    x += bar_width + legend_gap;
    write(high);
}

}  // namespace twinrun::ui

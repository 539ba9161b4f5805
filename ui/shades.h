#pragma once

// Images of distances hold a byte for each cell, and get their colours when they are drawn. Shades
// are ordered by how much they matter, so the largest of many cells stands for them all, and one
// differing element among millions still shows.

#include <QImage>
#include <QPalette>

class QPainter;

namespace twinrun::ui {

using Shade = std::uint8_t;

namespace shades {
constexpr Shade blank = 0;
constexpr Shade equal = 1;
constexpr Shade lowest = 2;
constexpr Shade highest = 254;
constexpr Shade not_finite = 255;
}  // namespace shades

/// For a share of the scale, which is clamped to [0, 1].
Shade shade_at(double share);

/// A logarithmic scale.
struct Decades {
    double lowest = -8;
    double highest = 0;

    /// Of a distance whose bits differ.
    [[nodiscard]] Shade shade_of(double distance) const;
};

/// Matplotlib's plasma, whose lightness rises evenly. Equal and not finite are greys beyond its
/// ends.
QList<QRgb> distance_colours(const QPalette& palette);

/// Blue below zero, orange above.
QList<QRgb> value_colours(const QPalette& palette);

/// With hard edges between the cells, also in viewers that smooth the images in an SVG or PDF.
void draw_cells(QPainter& painter, const QRectF& target, const QImage& cells);

/// How many pixels an image needs for each unit of the painter.
double pixel_ratio(const QPainter& painter);

/// A one-line legend: swatches, then a scale between two labels.
struct ScaleLegend {
    QList<QRgb> colours;
    QList<std::pair<QString, QColor>> swatches;
    QString low;  ///< Empty for no scale.
    QString high;

    [[nodiscard]] int width(const QFont& font, int bar_width) const;

    /// With the painter's font and pen. The scale takes the room that is left.
    void draw(QPainter& painter, const QRect& area) const;
};

}  // namespace twinrun::ui

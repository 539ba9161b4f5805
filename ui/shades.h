#pragma once

// Images of distances hold a byte for each cell, and get their colours when they are drawn. Shades
// are ordered by how much they matter, so the largest of many cells stands for them all, and one
// differing element among millions still shows.

#include <QImage>
#include <QPalette>
#include <cmath>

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

/// Returns the shade at a fraction of the scale. `share` is clamped to [0, 1].
Shade shade_at(double share);

/// A logarithmic scale from 10^lowest to 10^highest.
struct Decades {
    double lowest = -8;
    double highest = 0;

    static Decades of(double low, double high) { return {std::log10(low), std::log10(high)}; }

    /// Never returns shades::equal, so call it only where the bits differ.
    [[nodiscard]] Shade shade_of(double distance) const;
};

/// A colour for each shade, from Matplotlib's plasma, whose lightness rises evenly. The shades for
/// equal and for not finite are greys.
QList<QRgb> distance_colours(const QPalette& palette);

/// A colour for each shade of a signed value: blue below zero, and orange above.
QList<QRgb> value_colours(const QPalette& palette);

/// Draws `cells` with hard edges, even for viewers that smooth the images in an SVG or PDF.
void draw_cells(QPainter& painter, const QRectF& target, const QImage& cells);

/// How many pixels an image needs for each unit of the painter.
double pixel_ratio(const QPainter& painter);

/// A one-line legend: swatches, then a scale between two labels.
struct ScaleLegend {
    QList<QRgb> colours;
    QList<std::pair<QString, QColor>> swatches;
    QString low;  ///< If empty, only the swatches are drawn.
    QString high;

    [[nodiscard]] int width(const QFont& font, int bar_width) const;

    /// Draws with the painter's font and pen. The scale takes the width that the rest leaves.
    void draw(QPainter& painter, const QRect& area) const;
};

}  // namespace twinrun::ui

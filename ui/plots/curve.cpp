#include "ui/plots/curve.h"

#include <cmath>

namespace twinrun::ui {

void Curve::draw(QCPPainter* painter) {
    constexpr double least_pixels_apart = 6;
    const QCPRange steps = keyAxis()->range();
    if (steps.size() * least_pixels_apart <= keyAxis()->axisRect()->width()) {
        QCPGraph::draw(painter);
    } else if (keyAxis()->axisRect()->width() > 0) {  // A hidden plot may have no room at all.
        draw_column_ranges(*painter, data()->findBegin(steps.lower), data()->findEnd(steps.upper));
    }
}

void Curve::draw_column_ranges(QCPPainter& painter, Points begin, Points end) const {
    const double steps_per_pixel = keyAxis()->range().size() / keyAxis()->axisRect()->width();
    const bool is_line = lineStyle() != lsNone;
    QVector<QLineF> strokes;
    std::optional<QPointF> previous;
    while (begin != end) {
        const double step = begin->key;
        const double first = begin->value;
        double last = first;
        QCPRange values(first, first);
        for (; begin != end && begin->key < step + steps_per_pixel; ++begin) {
            last = begin->value;
            values.expand(last);  // expand() ignores a NaN value, and replaces a NaN bound.
        }
        if (!std::isnan(values.lower)) {
            strokes << QLineF(coordsToPixels(step, values.lower) + QPointF(0, 0.5),
                              coordsToPixels(step, values.upper) - QPointF(0, 0.5));
        }
        if (is_line && previous && !std::isnan(first)) {
            strokes << QLineF(*previous, coordsToPixels(step, first));
        }
        previous = std::isnan(last) ? std::nullopt : std::optional(coordsToPixels(step, last));
    }
    // Antialias only when steps are over a pixel apart: it is slow for thousands of tall strokes.
    painter.setAntialiasing(is_line && steps_per_pixel < 1);
    painter.setPen(QPen(pen().color(), 0));
    painter.drawLines(strokes);
}

}  // namespace twinrun::ui

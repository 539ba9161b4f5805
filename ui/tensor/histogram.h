#pragma once

#include <QPalette>
#include <QRect>

#include "core/tensors/tensor_difference.h"

class QPainter;

namespace twinrun::ui {

/// Draws element counts by ULP distance. Counts are on a log scale, so that rare outliers show.
void draw_histogram(QPainter& painter, const QRect& area, const TensorDifference& difference,
                    const QPalette& palette, bool has_axis_titles);

/// Describes the histogram in words, with one line for each bin that is not empty.
QString describe_histogram(const TensorDifference& difference);

}  // namespace twinrun::ui

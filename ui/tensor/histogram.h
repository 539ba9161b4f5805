#pragma once

#include <QPalette>
#include <QRect>

#include "core/tensors/tensor_difference.h"

class QPainter;

namespace twinrun::ui {

/// How many elements are how many ULPs apart, on a log scale: the few far ones matter most.
void draw_histogram(QPainter& painter, const QRect& area, const TensorDifference& difference,
                    const QPalette& palette, bool has_axis_titles);

/// The same in words, a line a bin.
QString describe_histogram(const TensorDifference& difference);

}  // namespace twinrun::ui

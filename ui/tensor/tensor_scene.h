#pragma once

#include "ui/tensor/plane_images.h"

namespace twinrun::ui {

/// Draws the same part of a tensor in run A, in run B and as their difference, side by side. The
/// tensor panel and the exported figures both use it.
struct TensorScene {
    std::shared_ptr<const Inspection> inspection;
    std::shared_ptr<const PlaneImages> images;
    PlaneChoice choice;
    bool is_flipped = false;  ///< A and B have changed places.
    bool marks_collisions = true;
    bool has_axes = false;
    std::optional<std::int64_t> focus;  ///< The index of an element to outline.

    /// Where the three images lie.
    [[nodiscard]] std::array<QRect, 3> panes(const QRect& area) const;

    /// The column and row at a point of a pane.
    [[nodiscard]] QPointF cell_at(const QRect& pane, QPointF point) const;

    void draw(QPainter& painter, const QRect& area, const QPalette& palette) const;
};

}  // namespace twinrun::ui

#pragma once

#include "ui/tensor/plane_images.h"

namespace twinrun::ui {

/// Run A, run B and their difference side by side, through one window: for the inspector and for
/// figures alike.
struct TensorScene {
    std::shared_ptr<const Inspection> inspection;
    std::shared_ptr<const PlaneImages> images;
    PlaneChoice choice;
    bool is_flipped = false;  ///< A and B have changed places.
    bool marks_collisions = true;
    bool has_axes = false;
    std::optional<std::int64_t> focus;  ///< The index of an element to ring.

    /// Where the three images lie.
    [[nodiscard]] std::array<QRect, 3> panes(const QRect& area) const;

    /// The column and row at a point of a pane.
    [[nodiscard]] QPointF cell_at(const QRect& pane, QPointF point) const;

    void draw(QPainter& painter, const QRect& area, const QPalette& palette) const;
};

}  // namespace twinrun::ui

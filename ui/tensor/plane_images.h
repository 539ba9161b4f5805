#pragma once

#include <QImage>

#include "core/report/wording/tensors.h"
#include "ui/shades.h"

namespace twinrun::ui {

/// Which part of a tensor is looked at, and how.
struct PlaneChoice {
    std::int64_t plane = 0;
    DifferenceKind kind = DifferenceKind::ulps;
    QRectF window;  ///< In columns and rows.
};

/// One plane of a tensor in shades: whole if it is small, and otherwise the part in the window,
/// with several elements to a pixel if need be.
struct PlaneImages {
    QRect region;                ///< The columns and rows covered. It may reach past the plane.
    std::array<QImage, 2> runs;  ///< Null for a run that has nothing to show.
    QImage difference;
    QImage collisions;
    double largest_value = 0;  ///< Taken over the whole plane, so that zooming keeps the colours.
    Decades decades;
    bool has_non_finite = false;
};

/// Whether the plane is too large to render whole, so that its images depend on the window.
bool is_large(const PlaneLayout& layout);

/// Needs `inspection.shown()` to be set. It reads the whole plane: keep it off the GUI thread.
PlaneImages render_plane(const Inspection& inspection, const PlaneChoice& choice);

/// Chooses the plane in which the runs differ most, with no zoom.
PlaneChoice default_choice(const Inspection& inspection);

}  // namespace twinrun::ui

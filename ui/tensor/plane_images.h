#pragma once

#include <QImage>

#include "core/report/inspection.h"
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
    QRect region;                ///< In columns and rows. It may reach past the plane.
    std::array<QImage, 2> runs;  ///< Null for a run that has nothing to show.
    QImage difference;
    QImage collisions;
    double largest_value = 0;  ///< In the whole plane, so that a zoom keeps the colours.
    Decades decades;
    bool has_non_finite = false;
};

/// Whether the images depend on the window.
bool is_large(const PlaneLayout& layout);

/// For an inspection that shows a tensor. It reads the whole plane: keep it off the GUI thread.
PlaneImages render_plane(const Inspection& inspection, const PlaneChoice& choice);

/// The whole of the plane in which the runs differ most.
PlaneChoice first_choice(const Inspection& inspection);

}  // namespace twinrun::ui

#pragma once

#include <qcustomplot.h>

#include "core/workflows/export/exports.h"

namespace twinrun::ui {

/// Lays out and draws the whole of the figure that the plan names.
void draw_page(QCPPainter& painter, const QRect& area, const ExportPlan& plan,
               const ExportData& data);

}  // namespace twinrun::ui

#pragma once

#include "core/workflows/export/export_plan.h"

namespace twinrun::ui {

/// Draws a figure on white, with the verdict as its caption, as PNG, SVG or PDF.
void export_figure(const ExportPlan& plan);

}  // namespace twinrun::ui

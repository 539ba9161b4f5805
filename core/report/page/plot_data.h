#pragma once

#include "core/report/page/page_plots.h"

namespace twinrun::page {

/// What report.js draws, as JSON that can stand inside a script element.
std::string plot_data(const PagePlots& plots);

}  // namespace twinrun::page

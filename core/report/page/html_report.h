#pragma once

#include "core/report/page/page_plots.h"

namespace twinrun {

/// The report as one page that needs no network. Its plots are thinned to a few megabytes, however
/// long the runs are.
std::string to_html(const PagePlots& plots);

}  // namespace twinrun

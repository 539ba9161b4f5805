#pragma once

#include "core/report/page/plot_data.h"

namespace twinrun {

/// The report as one page that needs no network. Its plots are thinned to a few megabytes, however
/// long the runs are.
std::string to_html(const PagePlots& plots);

}  // namespace twinrun

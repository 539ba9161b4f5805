#pragma once

#include "core/logs/steps/row_steps.h"

namespace twinrun {

/// Adds a series "loss#missing" with the steps at which a loss was due but is absent. Many loggers
/// leave a NaN out, or write it as an empty cell or `null`, and that must not pass as equal.
void add_missing_losses(const LogTable& table, const RowSteps& rows, const std::string& main_series,
                        std::vector<ScalarSeries>& all);

}  // namespace twinrun

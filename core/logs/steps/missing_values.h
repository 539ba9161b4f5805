#pragma once

#include "core/logs/steps/row_steps.h"

namespace twinrun {

/// Adds "loss#missing" for each loss that lacks a value at steps that the log has, and at which its
/// own interval makes one due. Many writers leave a NaN out, or write it as an empty cell or
/// `null`.
void add_missing_losses(const LogTable& table, const RowSteps& rows, const std::string& anchor,
                        std::vector<ScalarSeries>& all);

}  // namespace twinrun

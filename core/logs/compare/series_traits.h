#pragma once

// What a logged series is, as far as its name and values tell.

#include "core/analysis/report.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Why even two equal runs may differ in this series. Empty if they may not.
std::optional<LeftOut> reason_to_leave_out(const ScalarSeries& series);

/// The training series named like a loss, else the first column of fractions. Of a recording, the
/// first.
std::optional<std::size_t> find_loss(const RunOverview& run);

/// Named like a training loss, or not named at all.
bool may_be_loss(const ScalarSeries& series);

/// Named like "batch_cost", which is a time beside a loss and may be the loss without one.
bool may_be_timing(const ScalarSeries& series);

bool is_learning_rate(const ScalarSeries& series);
bool is_sample_index(const ScalarSeries& series);

}  // namespace twinrun

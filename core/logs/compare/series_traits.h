#pragma once

// Guesses from its name and values what a logged series measures.

#include "core/analysis/report.h"
#include "core/trace/overview.h"

namespace twinrun {

/// Whether the name is that of a time, a rate, memory, a reading of the machine or an identifier.
std::optional<LeftOut> circumstance_named(const std::string& name);

/// Says why the series may differ even between identical runs, as a time does. Returns nothing if
/// the series should be compared.
std::optional<LeftOut> reason_to_leave_out(const ScalarSeries& series);

/// Returns the training loss, or null: a series that is named like one, or else the first that has
/// fractions. Series with several steps are preferred. In a recording, it is always the first.
ScalarSeries* find_loss(RunOverview& run);

/// Whether the series is from a recording, is named like a training loss, or has no name.
bool may_be_loss(const ScalarSeries* series, const RunOverview& run);

/// Whether the name is like "batch_cost". That is a time, unless the log has no other loss.
bool may_be_timing(const ScalarSeries& series);

bool names_rate(const std::string& name);
bool is_learning_rate(const ScalarSeries& series);
bool is_sample_index(const ScalarSeries& series);

}  // namespace twinrun

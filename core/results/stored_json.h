#pragma once

// A session stores its findings as the JSON of the report. These read that back, from any format
// version.

#include "core/results/results.h"

namespace twinrun {

Report report_from_json(const std::string& text);

/// Empty for an empty text.
std::optional<Finding> finding_from_json(const std::string& text);

/// Reads what the probe has written at the end of a trial.
GraftTrial graft_trial_from_json(const std::string& text);

/// Fills in the trials and the judgement of rounding, for results that have their runs.
void take_stored_trials(StoredTrials stored, Results& results);

}  // namespace twinrun

#pragma once

// A session stores its findings as the JSON of the report. These read that back, from any format
// version.

#include "core/results/results.h"

namespace twinrun {

Report report_from_json(const std::string& text);
RoundingReport rounding_from(StoredRounding stored);

/// Each text may be empty.
TrialResults trials_from_json(const std::string& closer_look, const std::string& explanation,
                              const std::string& fix);

}  // namespace twinrun

#pragma once

#include <string>

#include "core/report/results.h"

namespace twinrun {

/// The object that --json prints. Its fields are a contract: add, never rename. `session` is the
/// file that holds the results, or empty.
std::string to_json(const Results& results, const std::string& session = "");

// Its parts as sessions store them, and back.

std::string comparison_to_json(const Results& results);
std::string to_json(const Explanation& explanation);
std::string to_json(const Fix& fix);
std::string to_json(const CloserLook& look);
StoredRounding to_stored(const RoundingReport& rounding);

Report report_from_json(const std::string& text);
Explanation explanation_from_json(const std::string& text);
Fix fix_from_json(const std::string& text);
CloserLook closer_look_from_json(const std::string& text);
RoundingReport rounding_from(StoredRounding stored);

}  // namespace twinrun

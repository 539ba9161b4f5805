#pragma once

#include "core/results/results.h"

namespace twinrun {

/// The object that --json prints. Its fields are a contract: add, never rename. `session` is the
/// file that holds the results, or empty.
std::string to_json(const Results& results, const std::string& session = "");

// Its parts as sessions store them.

std::string comparison_to_json(const Results& results);
std::string finding_to_json(const Finding& finding);
StoredTrials trials_to_store(const Results& results);

}  // namespace twinrun

#pragma once

// Finds the input that causes a pair's first difference, by experiment.
//
// 1. A trial gets all of run A's inputs. If it gives run A's result, the inputs are released by
//    halves, to run B's values.
// 2. Otherwise a second trial gets the same inputs and another hash seed. If the two differ, they
//    are searched in the same way, for what only trials record: the order of sets, hashes and ids.
// 3. If that leaves no line, two more trials follow the user's variables. The first that differs is
//    proved by giving it the other trial's value.

#include <chrono>

#include "core/workflows/pinned_trials.h"

namespace twinrun {

struct SearchPlan {
    /// If given, the trials also capture the values at the origin.
    std::optional<WhatToRecord> record_for_values;
    /// Trials that are left of this many repeat the decisive ones.
    int trials_to_spend = 0;
    std::optional<std::chrono::steady_clock::time_point> deadline;
};

struct SearchResult {
    CauseSearch search;
    std::optional<std::array<Capture, 2>> captures;
};

/// False for a race, for a hazard such as dropout in evaluation, and for a resume.
bool may_come_from_an_input(const Baseline& baseline, const Results& compared);

/// `session` holds the pair. A stop ends the search, and is not thrown.
SearchResult search_for_cause(const Baseline& baseline, const PartedPair& pair,
                              const Results& compared, const std::filesystem::path& session,
                              const SearchPlan& plan);

}  // namespace twinrun

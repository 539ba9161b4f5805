#pragma once

#include "core/logs/steps/counters.h"

namespace twinrun {

/// The step of each row of one run.
struct RowSteps {
    /// A row without a step number gets the last one that its process logged.
    std::vector<StepIndex> steps;
    std::vector<bool> has_number;
    Row first_numbered = 0;  ///< The rows before it have no step.
    Row last_numbered = 0;
    std::size_t numbered = 0;
    const Column* source = nullptr;  ///< The column with the steps, or null if rows were counted.
    std::string note;                ///< What was assumed, if anything.
};

/// Uses the step column if there is one, or else the epoch if the main series has one value an
/// epoch. Otherwise the values of the main series are counted from 0.
RowSteps number_rows(const LogTable& table, const Counters& counters);

}  // namespace twinrun

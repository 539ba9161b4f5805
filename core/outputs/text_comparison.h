#pragma once

// Compares what two programs printed or logged, apart from its circumstances.

#include "core/analysis/outputs.h"
#include "core/outputs/circumstances.h"

namespace twinrun {

struct TextRules {
    /// Two versions of a program may print other lines. Only a number that differs in otherwise
    /// matching lines then counts.
    bool needs_the_same_lines = true;
    /// Several processes or threads print in any order.
    bool needs_the_same_order = true;
    /// Numbers that agree to the last place of the shorter one are equal.
    bool allows_other_precision = false;
    /// A run with micro-batches or ranks prints a part's values in each step. Those say nothing of
    /// rounding, so the gap is then taken only from lines that come once.
    bool has_gaps_in_recurring_lines = true;
};

/// The result has no name yet.
OutputComparison compare_texts(std::string a, std::string b, const Circumstances& circumstances,
                               const TextRules& rules);

/// How far apart two printed or saved numbers are. Below 1 the gap is absolute, since a small
/// number may be nothing but rounding.
double gap_between(double a, double b, double last_place = 0);

}  // namespace twinrun

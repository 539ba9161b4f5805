#pragma once

#include "core/analysis/report.h"
#include "core/analysis/rounding/rounding_report.h"

namespace twinrun {

/// What is known of two runs besides the distances of their layers.
struct RunFacts {
    const Report& bits;
    /// The first NaN or infinity, if only one run has it at that step.
    std::optional<Finding> lone_nonfinite;
    bool end_together = true;
    bool have_one_command = false;
    /// What the judged runs printed and wrote. For trials, these are not the outputs in `bits`.
    std::span<const OutputComparison> outputs = bits.outputs;
    const Floors* floors_of_outputs = nullptr;  ///< If the outputs are not the judged runs'.
};

/// Layers that are within rounding are not enough. This takes that answer back if the outputs are
/// far apart, if only one run turns NaN or draws other numbers, or if too little was judged.
void apply_final_checks(const RunFacts& facts, RoundingReport& rounding);

}  // namespace twinrun

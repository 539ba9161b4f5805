#pragma once

// Controls end before a program saves its results. So the floor of what it prints and writes is the
// largest distance or floor of the layer outputs, the gradients or the weights in any step.
//
// - A printed fraction is judged by the gap beyond its last digit: relative above 1, and absolute
//   below. With micro-batches or other ranks, lines that recur and the training loss are left out,
//   since they show only a part.
// - Saved tensors under one top key count as one vector. They are not judged if the versions
//   arrange their weights in different ways.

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

#pragma once

// What the rest of a step says about an origin in it. Each of these goes through the whole step, so
// they are asked only once for an origin.

#include "core/analysis/align/paired_step.h"
#include "core/analysis/finding.h"
#include "core/trace/distance.h"

namespace twinrun {

/// Corrects the origin's evidence and cause. `distances` are those of the layers that both runs
/// have.
void look_around(Finding& origin, const OpPair& ops, const PairedStep& step,
                 std::span<const LayerDistance> distances);

}  // namespace twinrun

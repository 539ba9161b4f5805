#pragma once

#include "core/trials/baseline.h"

namespace twinrun {

/// In a forward pass of a large model, nearly every layer after the first difference differs too.
/// Once the trials no longer need them all, the session keeps only those that follow it closely.
void thin_out_forward_passes(const Baseline& baseline, Results& results);

}  // namespace twinrun

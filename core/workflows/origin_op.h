#pragma once

// Finds the op at which two runs first differ, in their own steps and in those of a trial.

#include "core/analysis/step_detail.h"
#include "core/plan/probe_settings.h"

namespace twinrun {

using OpPointers = std::array<const OpRecord*, 2>;

/// Nulls unless the origin is an op whose tensors were read in both runs.
OpPointers ops_of(const Finding& origin, const StepDetail& detail);

OpAddress address_of(const OpRecord& op, const Step& step);

/// Null if the step has no such op.
const OpRecord* find_op(const Step& step, OpAddress address);

/// Of its inputs, and then of its outputs.
std::vector<Hash> hashes_of(const OpRecord& op);

}  // namespace twinrun

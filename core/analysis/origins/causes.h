#pragma once

// Turns what the tracker saw into an origin with its cause, evidence and advice.

#include <span>

#include "core/analysis/align/op_diff.h"
#include "core/analysis/report.h"

namespace twinrun {

/// The op had the same inputs in both runs, and gave different results.
Origin kernel_origin(const OpPair& ops, std::span<const SettingDifference> settings);

/// The op drew from a generator that was in different states.
Origin random_origin(const OpRecord& op);

/// Only the run called `run` drew here.
Origin extra_draw_origin(const OpRecord& op, char run);

/// An input differs, and no op made it so. The steps say whether Python's or NumPy's generator did.
Origin outside_input_origin(const OpPair& ops, const Operand& input, bool belongs_to_model,
                            const Step& a, const Step& b);

/// The op's tensors are the same, and its other arguments are not.
Origin argument_origin(const OpRecord& op, const Step& a, const Step& b);

/// A collective's result differs, though no recorded rank gave it different values.
Origin collective_origin(const OpRecord& op, std::span<const SettingDifference> settings);

/// Only the run called `run` executed the op.
Origin extra_op_origin(const OpRecord& op, char run);

/// One command ran to its end twice, and the run called `run` went on for longer.
Origin extra_steps_origin(StepIndex step, char run);

/// A layer's tensor differs, or is in one run only, and no op made it so.
Origin unexplained_layer_origin(const LayerKey& key, Phase phase, bool in_both_runs);

}  // namespace twinrun

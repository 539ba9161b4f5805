#pragma once

// Turns what the tracker saw into a finding with its cause and its evidence.

#include "core/analysis/align/op_diff.h"
#include "core/analysis/report.h"

namespace twinrun {

/// What the runs' set-ups can tell about the cause of a difference.
struct SetupClues {
    std::vector<SettingDifference> differences;
    bool benchmarks_cudnn = false;
    bool is_on_cpu = false;
    bool have_read_outs = false;  ///< Without them, any draw may have been printed or saved.
};

Finding origin_at(const OpRecord& op, Cause cause, Evidence evidence);

/// Whether two results from equal inputs are to be expected of this op.
bool is_known_to_race(const OpPair& ops, const SetupClues& setups);

/// The op had the same inputs in both runs, and gave different results.
Finding kernel_origin(const OpPair& ops, const SetupClues& setups);

/// An input differs, and no op made it so.
Finding outside_input_origin(const OpPair& ops, const Operand& input, bool belongs_to_model,
                             const SetupClues& setups);

/// The op's tensors are the same, and its other arguments are not.
Finding argument_origin(const OpRecord& op);

/// A collective's result differs, though no recorded rank gave it different values.
Finding collective_origin(const OpRecord& op, const SetupClues& setups);

/// A layer's tensor differs, or is in one run only, and no op made it so.
Finding unexplained_layer_origin(const LayerKey& key, Phase phase, bool in_both_runs);

}  // namespace twinrun

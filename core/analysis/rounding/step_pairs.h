#pragma once

#include "core/analysis/rounding/layer_links.h"
#include "core/analysis/rounding/optimizer_settings.h"

namespace twinrun {

/// All that can be compared of one step.
struct StepPairs {
    /// Read-outs are left out if `trains`: two training scripts need not print the same things.
    StepPairs(const RunSteps& runs, LayerLinks& links, const OptimizerSettings& settings,
              bool trains);

    /// Outputs, losses and gradients in the order in which run A made them. Then buffers, weights
    /// and optimizer state.
    std::vector<TensorPair> pairs;
    /// Run B's losses over run A's, where scalers, ranks or micro-batches account for that.
    double loss_scale = 1;
    bool are_split_alike = true;  ///< Both runs have as many ranks and micro-batches.
};

}  // namespace twinrun

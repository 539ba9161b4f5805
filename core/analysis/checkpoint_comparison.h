#pragma once

#include "core/analysis/report.h"

namespace twinrun {

struct CheckpointComparison {
    Report report;
    StepDistances distances;  ///< Of the entries that both checkpoints have.
};

/// Each checkpoint is the list of its entries: tensors, plain values and files. An entry that only
/// one has is a difference. An object that could not be read is a caveat, unless the classes
/// differ.
CheckpointComparison compare_checkpoints(const std::vector<LayerRecord>& a,
                                         const std::vector<LayerRecord>& b);

}  // namespace twinrun

#pragma once

#include "core/trace/run.h"

namespace twinrun {

TWINRUN_ENUM(KeptKind, inputs, outputs, layers);

/// A tensor of the step in which the runs part, which was got by running them again.
struct KeptTensor {
    TWINRUN_RECORD(KeptTensor);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(KeptKind, kind) = KeptKind::layers;
    /// Its place among the origin's tensor inputs or outputs, or among the step's layer records.
    TWINRUN_FIELD(std::uint32_t, number) = 0;
    /// The second pair of runs gave it other bits than the session's own had.
    TWINRUN_FIELD(bool, is_from_other_runs) = false;
    std::shared_ptr<const Tensor> tensor;
};

}  // namespace twinrun

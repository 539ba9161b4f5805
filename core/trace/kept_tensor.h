#pragma once

#include "core/trace/run.h"

namespace twinrun {

TWINRUN_ENUM(KeptKind, inputs, outputs, layers);

/// A tensor that a trial stored, from the step in which the runs first differ.
struct KeptTensor {
    TWINRUN_RECORD(KeptTensor);
    TWINRUN_FIELD(Side, run) = Side::a;
    TWINRUN_FIELD(KeptKind, kind) = KeptKind::layers;
    /// Its place among the origin's tensor inputs or outputs, or among the step's layer records.
    TWINRUN_FIELD(std::uint32_t, number) = 0;
    /// Its bits in the trial differ from those in the session's own run.
    TWINRUN_FIELD(bool, is_from_other_runs) = false;
    std::shared_ptr<const Tensor> tensor;
};

}  // namespace twinrun

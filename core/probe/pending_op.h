#pragma once

#include <ATen/core/ivalue.h>

#include "core/probe/op_signature.h"
#include "core/probe/tensor_reader.h"

namespace twinrun::probe {

/// An op whose fingerprints may still be on a GPU.
struct PendingOp {
    OpRecord record;
    std::vector<FutureReading> inputs;
    std::vector<FutureReading> outputs;
    FutureReading signs;

    /// Before the op can change them.
    void read_inputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                     TensorReader& reader);

    /// `written` are the arguments that the op writes to.
    void read_outputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> results,
                      c10::ArrayRef<c10::IValue> written, TensorReader& reader);

    /// After TensorReader::finish_step.
    OpRecord finish() &&;
};

}  // namespace twinrun::probe

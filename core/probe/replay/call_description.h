#pragma once

#include <ATen/core/ivalue.h>

#include "core/trace/replay.h"

namespace c10 {
struct FunctionSchema;
}

namespace twinrun::probe {

/// Describes a call, and appends its tensors to `inputs`. These are contiguous: a tensor that is
/// not is kept as all the memory that it spans, since strides can change an op's bits.
Call describe_call(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments,
                   std::vector<at::Tensor>& inputs);

}  // namespace twinrun::probe

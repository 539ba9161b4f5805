#pragma once

#include <ATen/core/ivalue.h>

namespace c10 {
struct FunctionSchema;
}

namespace twinrun::probe {

/// A call of an op, as much as is needed to make it again elsewhere.
struct CallDescription {
    CallDescription(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments);

    /// docs/file-format.md has its fields.
    std::string json;

    /// Contiguous. A tensor that is not stands here as all the memory that it spans, since strides
    /// can change an op's bits.
    std::vector<at::Tensor> inputs;

private:
    std::string describe_item(const c10::IValue& item);
    std::string describe_tensor(const at::Tensor& tensor);
};

}  // namespace twinrun::probe

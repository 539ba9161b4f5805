#include "core/probe/replay/call_description.h"

#include <ATen/core/function_schema.h>

#include "core/base/text.h"
#include "core/probe/read/tensor_types.h"

namespace twinrun::probe {
namespace {

using Kind = CallValue::Kind;

CallValue describe_scalar(const c10::IValue& item) {
    if (item.isBool()) {
        return {Kind::flag, item.toBool() ? 1 : 0};
    }
    if (item.isInt()) {
        return {Kind::integer, item.toInt()};
    }
    if (item.isDouble()) {
        return {.kind = Kind::real, .text = format_number(item.toDouble())};
    }
    if (item.isDevice()) {
        return {.kind = Kind::device, .text = c10::DeviceTypeName(item.toDevice().type(), true)};
    }
    if (item.isString()) {
        return {.kind = Kind::text, .text = item.toStringRef()};
    }
    return {item.isNone() ? Kind::none : Kind::unsupported};
}

/// Copies the memory that the tensor spans, with zeros in the gaps, which the op never reads.
/// Undefined if the span is far larger than the tensor.
at::Tensor memory_of(at::Tensor tensor) {
    std::int64_t span = 1;
    for (std::int64_t dimension = 0; dimension < tensor.dim(); ++dimension) {
        span += (tensor.size(dimension) - 1) * tensor.stride(dimension);
        tensor = tensor.stride(dimension) == 0 ? tensor.narrow(dimension, 0, 1) : tensor;
    }
    if (span > 16 * tensor.numel() + (1 << 20)) {
        return {};
    }
    const at::Tensor memory = tensor.new_zeros({span});
    memory.as_strided(tensor.sizes(), tensor.strides()).copy_(tensor);
    return memory;
}

CallValue describe_tensor(const at::Tensor& tensor, std::vector<at::Tensor>& inputs) {
    if (!tensor.defined() || is_wrapped_number(tensor)) {
        return describe_scalar(tensor.defined() ? c10::IValue(tensor.item()) : c10::IValue());
    }
    if (!is_storable(tensor) || tensor.is_neg()) {
        return {Kind::unsupported};
    }
    const at::Tensor memory = tensor.is_contiguous() ? at::Tensor() : memory_of(tensor);
    inputs.push_back(memory.defined() ? memory : tensor.contiguous());
    return {.kind = Kind::tensor,
            .integer = std::ssize(inputs) - 1,
            .shape = tensor.sizes().vec(),
            .strides = (memory.defined() ? tensor : inputs.back()).strides().vec(),
            .on_gpu = tensor.is_cuda()};
}

}  // namespace

Call describe_call(const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments,
                   std::vector<at::Tensor>& inputs) {
    Call call{schema.name(), schema.overload_name()};
    for (const c10::Argument& declared : schema.arguments()) {
        const c10::IValue& value = arguments[call.arguments.size()];
        CallArgument argument{declared.name(), declared.kwarg_only(), value.isList()};
        for (const c10::IValue& item : value.isList() ? value.toListRef() : c10::ArrayRef(value)) {
            argument.values.push_back(item.isTensor() ? describe_tensor(item.toTensor(), inputs)
                                                      : describe_scalar(item));
        }
        call.arguments.push_back(std::move(argument));
    }
    return call;
}

}  // namespace twinrun::probe

#include "core/probe/replay/call_description.h"

#include <ATen/core/function_schema.h>

#include "core/base/text.h"
#include "core/probe/read/tensor_types.h"

namespace twinrun::probe {
namespace {

constexpr const char* unsupported = R"({"unsupported":true})";

std::string json_object(const std::vector<std::pair<std::string, std::string>>& fields) {
    std::vector<std::string> parts;
    parts.reserve(fields.size());
    for (const auto& [name, value] : fields) {
        parts.push_back(join({"\"", name, "\":", value}, ""));
    }
    return "{" + join(parts, ",") + "}";
}

std::string json_list(const auto& items, const auto& describe) {
    std::vector<std::string> parts;
    parts.reserve(items.size());
    for (const auto& item : items) {
        parts.push_back(describe(item));
    }
    return "[" + join(parts, ",") + "]";
}

/// Names and an op's string arguments are plain words.
std::string json_word(const std::string& text) {
    const bool is_plain = std::ranges::all_of(
        text, [](char letter) { return letter >= ' ' && letter != '"' && letter != '\\'; });
    return is_plain ? '"' + text + '"' : unsupported;
}

std::string describe_scalar(const c10::IValue& item) {
    if (item.isBool()) {
        return item.toBool() ? "true" : "false";
    }
    if (item.isInt()) {
        return std::to_string(item.toInt());
    }
    if (item.isDouble()) {
        // As text, because JSON has neither infinity nor a way to tell 1.0 from 1.
        return json_object({{"float", json_word(format_number(item.toDouble()))}});
    }
    if (item.isDevice()) {
        return json_object(
            {{"device", json_word(c10::DeviceTypeName(item.toDevice().type(), true))}});
    }
    if (item.isString()) {
        return json_word(item.toStringRef());
    }
    return item.isNone() ? "null" : unsupported;
}

/// What the tensor spans, with zeros between its elements, since those values are none of the op's
/// business. Undefined for a thin slice of something huge.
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

}  // namespace

CallDescription::CallDescription(const c10::FunctionSchema& schema,
                                 c10::ArrayRef<c10::IValue> arguments) {
    std::size_t index = 0;
    const auto describe = [&](const c10::Argument& declared) {
        const c10::IValue& value = arguments[index++];
        const auto of_item = [this](const c10::IValue& item) { return describe_item(item); };
        return json_object(
            {{"name", json_word(declared.name())},
             {"is_keyword", declared.kwarg_only() ? "true" : "false"},
             {"value", value.isList() ? json_list(value.toListRef(), of_item) : of_item(value)}});
    };
    json = json_object({{"op", json_word(schema.name())},
                        {"overload", json_word(schema.overload_name())},
                        {"arguments", json_list(schema.arguments(), describe)}});
}

std::string CallDescription::describe_item(const c10::IValue& item) {
    return item.isTensor() ? describe_tensor(item.toTensor()) : describe_scalar(item);
}

std::string CallDescription::describe_tensor(const at::Tensor& tensor) {
    if (!tensor.defined() || is_wrapped_number(tensor)) {
        return describe_scalar(tensor.defined() ? c10::IValue(tensor.item()) : c10::IValue());
    }
    if (!is_storable(tensor) || tensor.is_neg()) {
        return unsupported;
    }
    const at::Tensor memory = tensor.is_contiguous() ? at::Tensor() : memory_of(tensor);
    inputs.push_back(memory.defined() ? memory : tensor.contiguous());
    const auto number = [](std::int64_t value) { return std::to_string(value); };
    return json_object(
        {{"input", number(std::ssize(inputs) - 1)},
         {"shape", json_list(tensor.sizes(), number)},
         {"strides", json_list((memory.defined() ? tensor : inputs.back()).strides(), number)},
         {"on_gpu", tensor.is_cuda() ? "true" : "false"}});
}

}  // namespace twinrun::probe

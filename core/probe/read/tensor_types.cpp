#include "core/probe/read/tensor_types.h"

namespace twinrun::probe {

using kernels::ElementType;

bool is_readable(const at::Tensor& tensor) {
    static const c10::DispatchKeySet wrappers{
        c10::DispatchKey::Python,           c10::DispatchKey::Functionalize,
        c10::DispatchKey::FuncTorchBatched, c10::DispatchKey::FuncTorchGradWrapper,
        c10::DispatchKey::Batched,          c10::DispatchKey::ZeroTensor};
    if (tensor.key_set().has_any(wrappers) || tensor.is_nested() || tensor.is_quantized() ||
        tensor.is_meta() || tensor.layout() != c10::kStrided || !tensor.has_storage() ||
        tensor.unsafeGetTensorImpl()->has_symbolic_sizes_strides()) {
        return false;
    }
    return tensor.numel() == 0 || tensor.storage().data() != nullptr;
}

DType dtype_of(c10::ScalarType type) {
    switch (type) {
        case c10::kHalf:
            return DType::float16;
        case c10::kBFloat16:
            return DType::bfloat16;
        case c10::kFloat:
            return DType::float32;
        case c10::kDouble:
            return DType::float64;
        case c10::kBool:
            return DType::boolean;
        case c10::kChar:
            return DType::int8;
        case c10::kByte:
            return DType::uint8;
        case c10::kShort:
            return DType::int16;
        case c10::kInt:
            return DType::int32;
        case c10::kLong:
            return DType::int64;
        default:
            return DType::other;
    }
}

std::optional<ElementType> floating_type_of(c10::ScalarType type) {
    switch (type) {
        case c10::kHalf:
            return ElementType::float16;
        case c10::kBFloat16:
            return ElementType::bfloat16;
        case c10::kFloat:
            return ElementType::float32;
        case c10::kDouble:
            return ElementType::float64;
        default:
            return std::nullopt;
    }
}

ElementType element_type_of(c10::ScalarType type) {
    const c10::ScalarType real = c10::toRealValueType(type);
    if (const auto floating = floating_type_of(real)) {
        return *floating;
    }
    switch (c10::elementSize(real)) {
        case 1:
            return real == c10::kChar ? ElementType::int8 : ElementType::uint8;
        case 2:
            return ElementType::int16;
        case 4:
            return ElementType::int32;
        default:
            return ElementType::int64;
    }
}

}  // namespace twinrun::probe

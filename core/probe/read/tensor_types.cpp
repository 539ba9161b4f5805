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
    // In the order of DType.
    static constexpr std::array types{c10::ScalarType::Undefined,
                                      c10::kHalf,
                                      c10::kBFloat16,
                                      c10::kFloat,
                                      c10::kDouble,
                                      c10::kBool,
                                      c10::kChar,
                                      c10::kByte,
                                      c10::kShort,
                                      c10::kInt,
                                      c10::kLong};
    const auto* const known = std::ranges::find(types, type);
    return known == types.end() ? DType::other : static_cast<DType>(known - types.begin());
}

std::optional<ElementType> floating_type_of(c10::ScalarType type) {
    // In the order of ElementType.
    static constexpr std::array types{c10::kHalf, c10::kBFloat16, c10::kFloat, c10::kDouble};
    const auto* const known = std::ranges::find(types, type);
    return known == types.end() ? std::nullopt
                                : std::optional(static_cast<ElementType>(known - types.begin()));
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

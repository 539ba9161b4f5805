#include "core/probe/portable/contraction.h"

#include "core/probe/read/tensor_types.h"

namespace twinrun::probe::portable {
namespace {

/// A tensor with a letter for each dimension.
struct Lettered {
    std::string_view letters;
    at::Tensor tensor;

    [[nodiscard]] bool has(char letter) const {
        return letters.find(letter) != std::string_view::npos;
    }
    [[nodiscard]] std::int64_t size(char letter) const {
        return tensor.sizes()[letters.find(letter)];
    }
    [[nodiscard]] std::int64_t stride(char letter) const {
        return has(letter) ? tensor.strides()[letters.find(letter)] : 0;
    }
};

}  // namespace

kernels::portable::Product product_of(const at::Tensor& left, const at::Tensor& right,
                                      const at::Tensor& result) {
    require(is_like(left, result) && is_like(right, result) && !left.is_neg() && !right.is_neg());
    return {element_type_of(result.scalar_type()), left.const_data_ptr(), right.const_data_ptr(),
            result.mutable_data_ptr()};
}

at::Tensor contract(std::string_view equation, const at::Tensor& left, const at::Tensor& right,
                    std::int64_t chain) {
    const std::size_t comma = equation.find(',');
    const std::size_t arrow = equation.find("->");
    const Lettered a{equation.substr(0, comma), widened(left)};
    const Lettered b{equation.substr(comma + 1, arrow - comma - 1), widened(right)};
    require(left.dim() == std::ssize(a.letters) && right.dim() == std::ssize(b.letters));
    Lettered c{equation.substr(arrow + 2)};
    Sizes sizes;
    for (const char letter : c.letters) {
        sizes.push_back((a.has(letter) ? a : b).size(letter));
    }
    c.tensor = a.tensor.new_empty(sizes);

    kernels::portable::Product product = product_of(a.tensor, b.tensor, c.tensor);
    product.chain = chain;
    for (const char letter : a.letters) {
        require(!b.has(letter) || b.size(letter) == a.size(letter));
        auto& if_kept = b.has(letter) ? product.batch : product.rows;
        (c.has(letter) ? if_kept : product.depth)
            .add(a.size(letter), {a.stride(letter), b.stride(letter), c.stride(letter)});
    }
    for (const char letter : b.letters) {
        if (!a.has(letter)) {
            product.columns.add(b.size(letter), {0, b.stride(letter), c.stride(letter)});
        }
    }
    multiply(executor_on(left.device()), product);
    return c.tensor;
}

}  // namespace twinrun::probe::portable

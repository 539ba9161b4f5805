// Products of matrices and vectors.

#include <ATen/ExpandUtils.h>

#include "core/probe/portable/contraction.h"
#include "core/probe/portable/evaluation.h"
#include "core/probe/read/tensor_types.h"

namespace twinrun::probe::portable {
namespace {

using Multiply = std::function<at::Tensor(const at::Tensor&, const at::Tensor&)>;

Multiply by_equation(std::string_view equation) {
    return
        [equation](const at::Tensor& a, const at::Tensor& b) { return contract(equation, a, b); };
}

/// A vector has too few results to spread over lanes and threads, so its terms are spread instead.
Multiply by_vector(std::int64_t rank) {
    return [rank](const at::Tensor& left, const at::Tensor& vector) {
        require(left.dim() == rank && vector.dim() == 1 && left.size(-1) == vector.size(0));
        return sum(Term(left) * vector, rank - 1, wide_type(left.scalar_type())).squeeze(-1);
    };
}

/// `first` is the position of the left factor. It is 1 if a tensor is added to the product.
OpFunction product_op(std::size_t first, Multiply multiply) {
    return [first, multiply = std::move(multiply)](const Call& call) -> std::optional<Results> {
        const at::Tensor left = call.tensor(first);
        if (!left.is_floating_point() || !is_like(left, call.tensor(first + 1))) {
            return std::nullopt;
        }
        // A linear layer adds its bias here or in an op of its own, depending on its input's
        // strides. Rounding the product first gives the same bits either way.
        const at::Tensor product =
            multiply(left, call.tensor(first + 1))
                .to(call["out_dtype"].toOptional<at::ScalarType>().value_or(left.scalar_type()));
        const double alpha = call.number("alpha", 1);
        const double beta = call.number("beta");
        if (alpha == 1 && beta == 0) {
            return Results{product};
        }
        const Term scaled = alpha == 1 ? Term(product) : Term(product) * alpha;
        require(at::is_expandable_to(call.tensor(0).sizes(), product.sizes()) &&
                (is_like(call.tensor(0), left) || is_like(call.tensor(0), product)));
        return Results{assign(product, beta == 0 ? scaled : fma(call.tensor(0), beta, scaled))};
    };
}

}  // namespace

OpTable matrix_ops() {
    return {{"mm", product_op(0, by_equation("ik,kj->ij"))},
            {"addmm", product_op(1, by_equation("ik,kj->ij"))},
            {"bmm", product_op(0, by_equation("bik,bkj->bij"))},
            {"baddbmm", product_op(1, by_equation("bik,bkj->bij"))},
            {"addbmm", product_op(1, by_equation("bik,bkj->ij"))},
            {"addmv", product_op(1, by_vector(2))},
            {"dot", product_op(0, by_vector(1))},
            {"vdot", product_op(0, by_vector(1))}};
}

}  // namespace twinrun::probe::portable

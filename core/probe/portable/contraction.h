#pragma once

#include "core/probe/portable/call.h"
#include "kernels/portable/product.h"

namespace twinrun::probe::portable {

/// A product over these tensors, with its indices yet to be added.
kernels::portable::Product product_of(const at::Tensor& left, const at::Tensor& right,
                                      const at::Tensor& result);

/// As einsum, with an equation such as "bik,bkj->bij". The terms are in the order of the left
/// factor's letters. The result is contiguous, and has the factors' wide type.
at::Tensor contract(std::string_view equation, const at::Tensor& left, const at::Tensor& right,
                    std::int64_t chain = kernels::portable::Product().chain);

}  // namespace twinrun::probe::portable

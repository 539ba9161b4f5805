#pragma once

#include <ATen/core/function_schema.h>

namespace twinrun::probe::portable {

/// The name without "aten::", and without the underscore of an in-place form.
std::string_view base_name(std::string_view op);

/// Whether PyTorch's own kernels give the same bits on every machine, whatever the arguments.
bool is_exact(const c10::FunctionSchema& schema);

/// Whether the op's composite kernel, if it has one, computes only by calling other ops.
bool may_be_made_of_parts(const c10::FunctionSchema& schema);

/// Whether PyTorch's kernels are exact if no argument and no result is a floating-point tensor.
bool is_exact_on_integers(const c10::FunctionSchema& schema);

}  // namespace twinrun::probe::portable

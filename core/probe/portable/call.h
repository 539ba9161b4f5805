#pragma once

// What a portable op is written against. One function serves all of an op's overloads, and its
// in-place and `out=` forms too.

#include <ATen/OpMathType.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>
#include <c10/util/FunctionRef.h>

#include <map>

#include "core/probe/switch/adapters/adapters.h"

namespace twinrun::probe::portable {

using Sizes = std::vector<std::int64_t>;

/// The op's function does not take these arguments. If they are wrong, PyTorch will say how.
struct Declined : std::exception {};

inline void require(bool holds) {
    if (!holds) {
        throw Declined();
    }
}

/// Declines a device that the portable kernels cannot run on.
kernels::Executor executor_on(c10::Device device);

/// The type that sums and products of this type are computed in. Declines any but the four
/// floating-point types.
at::ScalarType wide_type(at::ScalarType type);

inline at::Tensor widened(const at::Tensor& tensor) {
    return tensor.to(wide_type(tensor.scalar_type()));
}

class Call {
public:
    Call(const c10::FunctionSchema& schema, torch::jit::Stack& stack,
         c10::function_ref<void()> run_stock)
        : schema_(&schema),
          stack_(&stack),
          run_stock_(run_stock),
          arguments_(stack.end() - std::ssize(schema.arguments()), stack.end()) {}

    [[nodiscard]] const c10::FunctionSchema& schema() const { return *schema_; }
    [[nodiscard]] Arguments arguments() const { return arguments_; }

    /// None if this overload has no such argument.
    [[nodiscard]] const c10::IValue& operator[](std::string_view name) const;

    /// Undefined if the argument is None or missing.
    [[nodiscard]] at::Tensor tensor(std::string_view name) const {
        return optional_tensor((*this)[name]);
    }
    [[nodiscard]] at::Tensor tensor(std::size_t index) const {
        return optional_tensor(arguments_[index]);
    }

    [[nodiscard]] double number(std::string_view name, double otherwise = 0) const {
        const c10::IValue& value = (*this)[name];
        require(!value.isComplexDouble());
        return value.isNone() ? otherwise : value.toScalar().toDouble();
    }
    [[nodiscard]] bool flag(std::string_view name) const { return number(name) != 0; }

    /// The first argument, if the op changes that in place. A function may write its result there.
    [[nodiscard]] at::Tensor in_place_target() const {
        return schema_->name().ends_with('_') ? tensor(0) : at::Tensor();
    }

    /// For a call that PyTorch's own kernel computes exactly: runs that, and returns its results,
    /// which may still be changed in place. A `name` first gives that argument another value.
    Results run_stock(std::string_view name = {}, c10::IValue value = {});

    [[nodiscard]] bool has_run_stock() const { return has_run_stock_; }

private:
    const c10::FunctionSchema* schema_;
    torch::jit::Stack* stack_;
    c10::function_ref<void()> run_stock_;
    c10::SmallVector<c10::IValue, 8> arguments_;
    bool has_run_stock_ = false;
};

/// Declines by returning nothing, or by throwing.
using OpFunction = std::function<std::optional<Results>(Call& call)>;

/// By name without "aten::". An in-place form is found under its op's name, unless it has its own.
using OpTable = std::map<std::string, OpFunction, std::less<>>;

OpTable attention_ops();
OpTable convolution_ops();
OpTable elementwise_ops();
OpTable indexing_ops();
OpTable matrix_ops();
OpTable normalization_ops();
OpTable optimizer_ops();
OpTable random_ops();
OpTable reduction_ops();
OpTable resampling_ops();
OpTable softmax_ops();

}  // namespace twinrun::probe::portable

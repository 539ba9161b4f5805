#include "tests/device/kernel_case.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/empty_strided.h>

#include <sstream>

#include "tests/device/roi_align_reference.h"

namespace twinrun::test {
namespace {

at::Tensor converted(const at::Tensor& tensor, c10::ScalarType type, c10::Device device) {
    if (!tensor.defined()) {
        return tensor;
    }
    if (!tensor.is_floating_point() && std::ranges::count(tensor.strides(), 0) > 0) {
        return tensor.to(device);  // An expanded index cannot be written to.
    }
    const auto options = tensor.options().device(device).dtype(
        tensor.is_floating_point() ? type : tensor.scalar_type());
    return at::empty_strided(tensor.sizes(), tensor.strides(), options).copy_(tensor);
}

void print(std::ostream& text, const c10::IValue& argument) {
    if (argument.isTensor()) {
        const at::Tensor& tensor = argument.toTensor();
        text << tensor.scalar_type() << tensor.sizes() << " strides " << tensor.strides();
    } else {
        text << argument;
    }
}

}  // namespace

c10::IValue index_list(const std::vector<at::Tensor>& indices) {
    const c10::List<std::optional<at::Tensor>> list;
    for (const at::Tensor& index : indices) {
        list.push_back(index.defined() ? std::optional(index) : std::nullopt);
    }
    return list;
}

KernelCase KernelCase::as(c10::ScalarType type, c10::Device device) const {
    KernelCase result = *this;
    for (c10::IValue& argument : result.arguments) {
        if (argument.isTensor()) {
            argument = converted(argument.toTensor(), type, device);
        } else if (argument.isOptionalTensorList()) {
            std::vector<at::Tensor> indices;
            for (const c10::IValue& index : argument.toListRef()) {
                indices.push_back(converted(probe::optional_tensor(index), type, device));
            }
            argument = index_list(indices);
        }
    }
    return result;
}

probe::Results KernelCase::run_dispatched() const {
    define_roi_align_backward();
    c10::Stack stack = arguments;
    c10::Dispatcher::singleton()
        .findSchemaOrThrow(op.c_str(), op == "aten::scatter_reduce" ? "two" : "")
        .callBoxed(stack);
    probe::Results results(stack.size());
    std::ranges::transform(stack, results.begin(), probe::optional_tensor);
    return results;
}

probe::Results KernelCase::run(const kernels::Executor& executor,
                               kernels::Schedule schedule) const {
    probe::KernelCall call{arguments, executor, schedule};
    return probe::find_adapter(op).run(call);
}

std::string KernelCase::describe() const {
    std::ostringstream text;
    text << op << "(";
    for (const c10::IValue& argument : arguments) {
        for (const c10::IValue& item :
             argument.isOptionalTensorList() ? argument.toListRef() : c10::ArrayRef(argument)) {
            print(text, item);
            text << ", ";
        }
    }
    return text.str() + ")";
}

}  // namespace twinrun::test

#include "tests/simulated_gpu/ops/host_ops.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/ops/rand.h>

#include "tests/simulated_gpu/machine.h"

namespace twinrun::simulated {
namespace {

int number_of(const c10::OperatorHandle& op, std::string_view argument) {
    const auto number = op.schema().argumentIndexWithName(argument);
    if (!number) {
        throw std::logic_error(op.schema().name() + " has no argument " + std::string(argument));
    }
    return *number;
}

}  // namespace

const c10::IValue& HostCall::operator[](std::string_view name) const {
    return arguments[number_of(op, name)];
}

at::Tensor HostCall::tensor(std::string_view name) const {
    const c10::IValue& value = (*this)[name];
    return value.isTensor() ? value.toTensor() : at::Tensor();
}

HostCall HostCall::with(std::string_view name, c10::IValue value) const {
    HostCall changed = *this;
    changed.arguments[number_of(op, name)] = std::move(value);
    return changed;
}

Values HostCall::on_cpu() const {
    Values stack =
        generator && has("generator") ? with("generator", generator).arguments : arguments;
    for (c10::IValue& argument : stack) {
        argument = argument.isDevice() ? c10::Device(c10::kCPU) : argument;
    }
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
    return stack;
}

at::Tensor unwritten(c10::IntArrayRef sizes, c10::ScalarType type) {
    return at::detail::empty_meta(sizes, type);
}

std::array<at::Tensor, 2> split_at_random(const at::Tensor& tensor) {
    const std::uint64_t seed = [] {
        const std::scoped_lock lock(machine().mutex);
        return machine().chance();
    }();
    const at::Tensor is_first =
        at::rand(tensor.sizes(), at::detail::createCPUGenerator(seed), at::kFloat).lt(0.5);
    // clone() keeps the memory layout, on which the layout of an op's result depends.
    return {tensor.clone().masked_fill_(is_first.logical_not(), 0),
            tensor.clone().masked_fill_(is_first, 0)};
}

}  // namespace twinrun::simulated

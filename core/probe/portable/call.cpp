#include "core/probe/portable/call.h"

#include <ATen/Version.h>

#include "core/base/collect.h"
#include "core/probe/read/devices.h"
#include "core/probe/read/tensor_types.h"
#include "kernels/device/instruction_sets.h"

namespace twinrun::probe::portable {
namespace {

/// What PyTorch's own kernels use, which ATEN_CPU_CAPABILITY can lower.
kernels::InstructionSet pytorchs_instruction_set() {
    using enum kernels::InstructionSet;
    const std::string capability = at::get_cpu_capability();
    const auto below_avx512 = capability == "AVX2" ? avx2 : baseline;
    return std::min(capability == "AVX512" ? avx512 : below_avx512,
                    kernels::best_instruction_set());
}

}  // namespace

kernels::Executor executor_on(c10::Device device) {
    static const kernels::InstructionSet instructions = pytorchs_instruction_set();
    std::optional<kernels::Executor> executor = executor_for(device);
    if (!executor) {
        throw Declined();
    }
    executor->cpu_instructions = instructions;
    return *executor;
}

at::ScalarType wide_type(at::ScalarType type) {
    require(floating_type_of(type).has_value());
    return at::toOpMathType(type);
}

const c10::IValue& Call::operator[](std::string_view name) const {
    static const c10::IValue none;
    const auto& all = schema_->arguments();
    const auto found = std::ranges::find_if(all, [&](auto& each) { return each.name() == name; });
    return found == all.end() ? none : arguments_[found - all.begin()];
}

Results Call::run_stock(std::string_view name, c10::IValue value) {
    if (const auto index = schema_->argumentIndexWithName(name)) {
        torch::jit::peek(*stack_, *index, arguments_.size()) = std::move(value);
    }
    has_run_stock_ = true;
    run_stock_();
    return collect(torch::jit::last(*stack_, schema_->returns().size()), optional_tensor);
}

}  // namespace twinrun::probe::portable

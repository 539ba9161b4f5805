#include "core/probe/switch/kernel_switch.h"

#include <ATen/core/function_schema.h>

#include <iostream>

#include "core/base/checksum.h"
#include "core/plan/switchable_ops.h"
#include "core/probe/read/devices.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/deterministic_settings.h"
#include "core/probe/tap/recording_pause.h"
#include "kernels/device/bits.h"

namespace twinrun::probe {
namespace {

/// The trace's name and the kernels' name for each mode.
constexpr std::array<std::pair<KernelMode, kernels::Order>, 3> orders{
    {{KernelMode::atomic, kernels::Order::atomic},
     {KernelMode::shuffled, kernels::Order::shuffled},
     {KernelMode::deterministic, kernels::Order::deterministic}}};
using ModeAndOrder = decltype(orders)::value_type;

/// Neither an adapter nor one of PyTorch's deterministic kernels may have its parts replaced by
/// racing ones, so this thread's switching pauses while they run.
thread_local bool is_switching_paused = false;

/// The adapters do not handle complex or zero-dimensional tensors, though those can race too.
bool is_beyond_adapters(const at::Tensor& first_argument) {
    return first_argument.is_complex() || first_argument.dim() == 0;
}

bool all_readable(Arguments arguments) {
    return std::ranges::all_of(arguments, [](const c10::IValue& argument) {
        return !argument.isTensor() || !argument.toTensor().defined() ||
               is_readable(argument.toTensor());
    });
}

}  // namespace

KernelSwitch::KernelSwitch(const c10::FunctionSchema& schema, KernelMode mode,
                           std::uint64_t schedule_seed)
    : name_(schema.name()),
      argument_count_(schema.arguments().size()),
      out_count_(std::ranges::count_if(schema.arguments(), &c10::Argument::is_out)),
      in_place_(name_.ends_with('_')),
      mode_(mode),
      adapter_(find_adapter(name_)),
      race_(find_cuda_race(name_)),
      is_delegated_(is_delegated_op(name_)),
      seed_(kernels::draw(schedule_seed, checksum(name_ + "." + schema.overload_name()))) {}

KernelChoice KernelSwitch::run(torch::jit::Stack& stack, c10::function_ref<void()> run_stock) {
    if (mode_ != KernelMode::stock && !is_switching_paused) {
        const bool has_adapter = adapter_.run != nullptr;
        if (const auto mode = has_adapter ? run_adapter(stack) : std::nullopt) {
            return {*mode};
        }
        const at::Tensor first = optional_tensor(torch::jit::peek(stack, 0, argument_count_));
        const bool lacks_kernels = has_adapter && !executor_for(first.device());
        if (mode_ == KernelMode::deterministic &&
            (is_delegated_ || lacks_kernels || (has_adapter && is_beyond_adapters(first)))) {
            return {KernelMode::stock, run_with_pytorchs_setting(stack, run_stock)};
        }
        if (lacks_kernels) {
            say_once(name_ + " runs PyTorch's own kernel, because " +
                     why_no_kernels(first.device()) + ".");
        }
    }
    run_stock();
    return {};
}

std::optional<KernelMode> KernelSwitch::run_adapter(torch::jit::Stack& stack) {
    const Arguments arguments = torch::jit::last(stack, argument_count_);
    const auto executor =
        all_readable(arguments) ? executor_for(arguments[0].toTensor().device()) : std::nullopt;
    if (!executor) {
        return std::nullopt;
    }
    const ProbesOwnOps own_ops;
    const ScopedValue pause(is_switching_paused, true);
    const std::size_t first_out = argument_count_ - out_count_;
    KernelCall call{arguments.slice(0, first_out),
                    *executor,
                    {std::ranges::find(orders, mode_, &ModeAndOrder::first)->second,
                     kernels::draw(seed_, calls_++)},
                    in_place_};
    Results results = adapter_.run(call);
    if (results.empty()) {
        return std::nullopt;
    }
    for (std::size_t out = 0; out < out_count_; ++out) {
        const at::Tensor& given = arguments[first_out + out].toTensor();
        if (!results[out].defined() || !is_like(given, results[out])) {
            return std::nullopt;
        }
        results[out] = given.resize_(results[out].sizes()).copy_(results[out]);
    }
    torch::jit::drop(stack, argument_count_);
    stack.insert(stack.end(), results.begin(), results.end());
    return std::ranges::find(orders, call.schedule.order, &ModeAndOrder::second)->first;
}

Delegation KernelSwitch::run_with_pytorchs_setting(torch::jit::Stack& stack,
                                                   c10::function_ref<void()> run_stock) {
    const ScopedValue pause(is_switching_paused, true);
    if (name_ == cudnn_attention_backward || name_ == cudnn_packed_attention_backward) {
        return run_unchanged(run_stock);  // They also race under PyTorch's setting, silently.
    }
    torch::jit::Stack untouched = stack;
    try {
        const DeterministicSettings settings;
        run_stock();
        return Delegation::pytorch_deterministic;
    } catch (const c10::Error& error) {
        // PyTorch raises this before it computes or writes anything.
        if (error.msg().find("deterministic") == std::string::npos) {
            throw;
        }
    }
    stack = std::move(untouched);
    return run_unchanged(run_stock);
}

Delegation KernelSwitch::run_unchanged(c10::function_ref<void()> run_stock) {
    say_once("PyTorch has no deterministic kernel for " + name_ + ", which runs unchanged.");
    run_stock();
    return Delegation::pytorch_has_none;
}

void KernelSwitch::say_once(const std::string& sentence) {
    if (!has_spoken_.exchange(true)) {
        std::cerr << "twinrun: " << sentence << '\n';
    }
}

const CudaRace* KernelSwitch::race_on_cuda(Arguments arguments) const try {
    if (race_ == nullptr || is_switching_paused || !optional_tensor(arguments.front()).is_cpu() ||
        (race_->has_deterministic_kernel && at::globalContext().deterministicAlgorithms())) {
        return nullptr;
    }
    const ProbesOwnOps own_ops;
    return race_->applies(arguments) ? race_ : nullptr;
} catch (const c10::Error&) {
    return nullptr;  // The op is about to refuse these arguments in its own words.
}

at::Tensor KernelSwitch::count_contested_cells(Arguments arguments) const {
    if (adapter_.count_contested_cells == nullptr || !all_readable(arguments)) {
        return {};
    }
    const ProbesOwnOps own_ops;
    try {
        return adapter_.count_contested_cells(arguments);
    } catch (const c10::Error&) {
        return {};  // The op is about to refuse these arguments in its own words.
    }
}

at::Tensor KernelSwitch::find_contested_cells(Arguments arguments) const try {
    const ProbesOwnOps own_ops;
    const ScopedValue pause(is_switching_paused, true);
    return adapter_.count_writers(arguments).flatten().gt(1);
} catch (const c10::Error&) {
    return {};  // The op is about to refuse these arguments itself.
}

}  // namespace twinrun::probe

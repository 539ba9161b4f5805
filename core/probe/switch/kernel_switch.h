#pragma once

#include <ATen/core/stack.h>
#include <c10/util/FunctionRef.h>

#include <atomic>

#include "core/probe/switch/adapters/adapters.h"
#include "core/probe/switch/cuda_races.h"
#include "core/trace/step.h"

namespace c10 {
struct FunctionSchema;
}

namespace twinrun::probe {

/// Runs one op in one kernel mode.
class KernelSwitch {
public:
    KernelSwitch(const c10::FunctionSchema& schema, KernelMode mode, std::uint64_t schedule_seed);

    /// Replaces the arguments on the stack by the results, as `run_stock` does with PyTorch's
    /// kernel. Returns the mode that really ran, which is `stock` if the call was left to PyTorch.
    KernelChoice run(torch::jit::Stack& stack, c10::function_ref<void()> run_stock);

    /// For a call on a CPU: how PyTorch's own kernel would race on a GPU. Null if it would not.
    [[nodiscard]] const CudaRace* race_on_cuda(Arguments arguments) const;

    /// Counts the cells that the op writes more than once. Undefined unless the op overwrites.
    [[nodiscard]] at::Tensor count_contested_cells(Arguments arguments) const;

    /// Flags those cells of the result, in row-major order.
    [[nodiscard]] at::Tensor find_contested_cells(Arguments arguments) const;

private:
    std::optional<KernelMode> run_adapter(torch::jit::Stack& stack);
    Delegation run_with_pytorchs_setting(torch::jit::Stack& stack,
                                         c10::function_ref<void()> run_stock);

    void say_once(const std::string& sentence);
    Delegation run_unchanged(c10::function_ref<void()> run_stock);

    std::string name_;
    std::size_t argument_count_;
    std::size_t out_count_;
    bool in_place_;
    KernelMode mode_;
    Adapter adapter_;
    const CudaRace* race_;
    bool is_delegated_;
    std::uint64_t seed_;
    std::atomic<std::uint64_t> calls_ = 0;
    std::atomic<bool> has_spoken_ = false;
};

}  // namespace twinrun::probe

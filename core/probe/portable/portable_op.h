#pragma once

// Runs one op so that it gives the same bits on every machine, by the first of these that applies:
//   1. Its function in ops/, on twinrun's kernels.
//   2. PyTorch's kernel, if that is exact, as it is for views, comparisons and integers.
//   3. PyTorch's composite kernel, whose parts come back here one by one.
//   4. A decomposition in Python, whose parts do so too.
// Otherwise PyTorch's kernel runs, and the caller is told that the call was not portable.

#include <ATen/core/dispatch/Dispatcher.h>

#include <atomic>

#include "core/probe/portable/call.h"
#include "core/trace/step.h"

namespace twinrun::probe::portable {

/// Takes a name such as "aten::sinh.out". If it knows a decomposition, it registers that as the
/// op's kernel for the spare dispatch key PrivateUse3. `was_declined` is for an op with a function.
using DecompositionFinder = void (*)(const char* op, bool was_declined);

void find_decompositions_with(DecompositionFinder finder);

class PortableOp {
public:
    explicit PortableOp(const c10::OperatorHandle& op);

    /// Replaces the arguments on the stack by the results, as `run_stock` does.
    KernelChoice run(c10::Stack& stack, c10::function_ref<void()> run_stock);

private:
    enum class Outcome : std::uint8_t { declined, own, exact };

    Outcome run_function(c10::Stack& stack, c10::function_ref<void()> run_stock) const;
    bool run_on_integers(c10::Stack& stack, c10::function_ref<void()> run_stock) const;
    bool run_parts(c10::Stack& stack, c10::function_ref<void()> run_stock) const;
    bool run_decomposition(c10::Stack& stack);

    c10::OperatorHandle op_;
    const OpFunction* function_;
    bool is_exact_;
    bool may_have_parts_;
    bool is_exact_on_integers_;
    std::atomic<bool> has_looked_for_decomposition_ = false;
};

}  // namespace twinrun::probe::portable

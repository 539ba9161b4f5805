#include "core/probe/portable/portable_op.h"

#include <ATen/native/Resize.h>
#include <c10/core/DeviceGuard.h>
#include <c10/util/ScopeExit.h>

#include "core/probe/portable/exact_ops.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe::portable {
namespace {

constexpr auto decomposition_key = c10::DispatchKey::PrivateUse3;

DecompositionFinder find_decomposition = nullptr;

const OpFunction* function_of(std::string_view op) {
    static const OpTable& table = *new OpTable([] {
        OpTable all;
        for (const auto ops : {attention_ops, convolution_ops, elementwise_ops, indexing_ops,
                               matrix_ops, normalization_ops, optimizer_ops, random_ops,
                               reduction_ops, resampling_ops, softmax_ops}) {
            all.merge(ops());
        }
        return all;
    }());
    if (!op.starts_with("aten::")) {
        return nullptr;
    }
    auto found = table.find(op.substr(6));
    found = found == table.end() ? table.find(base_name(op)) : found;
    return found == table.end() ? nullptr : &found->second;
}

bool all_tensors(Arguments values, const auto& hold) {
    const auto holds = [&](const c10::IValue& value) {
        return !value.isTensor() || !value.toTensor().defined() || hold(value.toTensor());
    };
    return std::ranges::all_of(values, [&](const c10::IValue& value) {
        return value.isList() ? std::ranges::all_of(value.toListRef(), holds) : holds(value);
    });
}

bool is_plain(const at::Tensor& tensor) {
    return is_readable(tensor) && (tensor.is_cpu() || tensor.is_cuda());
}

bool is_integral(const at::Tensor& tensor) {
    return at::isIntegralType(tensor.scalar_type(), /*includeBool=*/true);
}

/// Copies the results into the tensors that an in-place or `out=` form was given, and returns those
/// instead.
void deliver(const Call& call, Results& results) {
    const auto& arguments = call.schema().arguments();
    std::size_t next = 0;
    for (std::size_t at = 0; at < arguments.size() && next < results.size(); ++at) {
        const at::Tensor given = call.tensor(at);
        if (!arguments[at].is_out() && (at > 0 || !call.in_place_target().defined())) {
            continue;
        }
        if (at::Tensor& result = results[next++]; result.defined() && !result.is_same(given)) {
            require(at::canCast(result.scalar_type(), given.scalar_type()));
            if (arguments[at].is_out()) {
                at::native::resize_output(given, result.sizes());
            }
            require(given.sizes() == result.sizes());
            result = given.copy_(result);
        }
    }
}

}  // namespace

void find_decompositions_with(DecompositionFinder finder) {
    find_decomposition = finder;
}

PortableOp::PortableOp(const c10::OperatorHandle& op)
    : op_(op),
      function_(function_of(op.schema().name())),
      is_exact_(is_exact(op.schema())),
      may_have_parts_(may_be_made_of_parts(op.schema())),
      is_exact_on_integers_(is_exact_on_integers(op.schema()) &&
                            !op.hasTag(at::Tag::nondeterministic_seeded)) {}

KernelChoice PortableOp::run(c10::Stack& stack, c10::function_ref<void()> run_stock) {
    if (is_exact_) {
        run_stock();
        return {};
    }
    if (all_tensors(torch::jit::last(stack, op_.schema().arguments().size()), is_plain)) {
        if (const Outcome outcome = run_function(stack, run_stock); outcome != Outcome::declined) {
            return {outcome == Outcome::own ? KernelMode::portable : KernelMode::stock};
        }
        if (run_parts(stack, run_stock) || run_on_integers(stack, run_stock)) {
            return {};
        }
        if (run_decomposition(stack)) {
            return {KernelMode::portable};
        }
    }
    run_stock();
    return {KernelMode::stock, Delegation::not_portable};
}

PortableOp::Outcome PortableOp::run_function(c10::Stack& stack,
                                             c10::function_ref<void()> run_stock) const try {
    if (function_ == nullptr) {
        return Outcome::declined;
    }
    const ProbesOwnOps own_ops;
    Call call(op_.schema(), stack, run_stock);
    std::optional<Results> results = (*function_)(call);
    if (call.has_run_stock()) {
        return Outcome::exact;
    }
    if (!results) {
        return Outcome::declined;
    }
    require(results->size() == op_.schema().returns().size());
    deliver(call, *results);
    torch::jit::drop(stack, call.arguments().size());
    std::ranges::move(*results, std::back_inserter(stack));
    return Outcome::own;
} catch (const Declined&) {
    return Outcome::declined;
}

bool PortableOp::run_on_integers(c10::Stack& stack, c10::function_ref<void()> run_stock) const {
    if (!is_exact_on_integers_ ||
        !all_tensors(torch::jit::last(stack, op_.schema().arguments().size()),
                     [](auto& tensor) { return is_integral(tensor); })) {
        return false;
    }
    c10::Stack before = stack;
    run_stock();
    if (all_tensors(torch::jit::last(stack, op_.schema().returns().size()), is_integral)) {
        return true;
    }
    stack = std::move(before);
    return false;
}

bool PortableOp::run_parts(c10::Stack& stack, c10::function_ref<void()> run_stock) const {
    using enum c10::DispatchKey;
    if (!may_have_parts_) {
        return false;
    }
    if (!op_.hasKernelForDispatchKey(CPU) && !op_.hasKernelForDispatchKey(CUDA)) {
        run_stock();
        return true;
    }
    if (op_.hasKernelForDispatchKey(CompositeExplicitAutograd)) {
        op_.callBoxedForDispatchKey(CompositeExplicitAutograd, stack);
        return true;
    }
    return false;
}

bool PortableOp::run_decomposition(c10::Stack& stack) {
    // Some decompositions end in the op itself.
    thread_local std::vector<const PortableOp*> open;
    if (find_decomposition == nullptr || std::ranges::count(open, this) > 0) {
        return false;
    }
    if (!has_looked_for_decomposition_) {
        find_decomposition(toString(op_.operator_name()).c_str(), function_ != nullptr);
        has_looked_for_decomposition_ = true;
    }
    if (!op_.hasKernelForDispatchKey(decomposition_key)) {
        return false;
    }
    open.push_back(this);
    const auto close = c10::make_scope_exit([] { open.pop_back(); });
    const ProbesOwnOps own_ops;
    op_.callBoxedForDispatchKey(decomposition_key, stack);
    return true;
}

}  // namespace twinrun::probe::portable

// Loading this library replaces PyTorch's CUDA kernels. All else that PyTorch does for CUDA stays
// real: its allocators, streams, generators, graphs, copies, and its choice of backends.

#include <ATen/Context.h>
#include <ATen/ops/copy_native.h>
#include <c10/util/ScopeExit.h>

#include <set>

#include "tests/simulated_gpu/ops/device_op.h"

namespace twinrun::simulated {
namespace {

using c10::DispatchKey;

class SimulatedKernel final : public c10::OperatorKernel {
public:
    explicit SimulatedKernel(HostOps::mapped_type compute) : compute_(compute) {}

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet /*keys*/,
                    c10::Stack* stack) {
        run_on_device(op, *stack, compute_);
    }

private:
    HostOps::mapped_type compute_;
};

Values on_cpu(const HostCall& call) {
    return call.on_cpu();
}

/// Between devices, PyTorch's own copy can run: it uses only cudaMemcpyAsync and on-device copies.
void copy(const c10::OperatorHandle& op, c10::Stack* stack) {
    const auto arguments = torch::jit::last(*stack, 3);
    at::Tensor to = arguments[0].toTensor();
    if (to.device() == arguments[1].toTensor().device()) {
        run_on_device(op, *stack, on_cpu);
        return;
    }
    at::native::copy_(to, arguments[1].toTensor(), arguments[2].toBool());
    torch::jit::drop(*stack, 2);
}

/// A sparse tensor is several pieces of memory, so its ops run on copies on the host.
void run_on_copies(const c10::OperatorHandle& op, c10::Stack* stack) {
    const c10::impl::ExcludeDispatchKeyGuard below_autograd(
        c10::autograd_dispatch_keyset_with_ADInplaceOrView);
    const Values given = torch::jit::pop(*stack, op.schema().arguments().size());
    for (const c10::IValue& argument : given) {
        stack->push_back(argument.isTensor() ? argument.toTensor().cpu() : argument);
    }
    op.callBoxed(stack);
    const at::Tensor result = stack->back().toTensor();
    const at::Tensor last = given.back().toTensor();
    stack->back() =
        op.schema().arguments().back().is_out() ? last.copy_(result) : result.to(last.device());
}

/// cuDNN's recurrent layers are not simulated, so they run as PyTorch's fused cells.
void run_without_cudnn(const c10::OperatorHandle& op, c10::Stack* stack) {
    const auto restore = c10::make_scope_exit([was_on = at::globalContext().userEnabledCuDNN()] {
        at::globalContext().setUserEnabledCuDNN(was_on);
    });
    at::globalContext().setUserEnabledCuDNN(false);
    op.callBoxedForDispatchKey(DispatchKey::CompositeImplicitAutograd, *stack);
}

/// Whether the op is a view, an allocation or a query, whose CUDA kernel is only host code.
bool launches_nothing(const c10::FunctionSchema& schema) {
    static const std::set<std::string> known{"aten::_fused_sdp_choice",
                                             "aten::_local_scalar_dense",
                                             "aten::is_pinned",
                                             "aten::is_set_to",
                                             "aten::record_stream",
                                             "aten::resize_",
                                             "aten::set_"};
    return known.contains(schema.name()) || schema.name().starts_with("aten::empty") ||
           schema.name() == "aten::_efficientzerotensor" ||
           std::ranges::any_of(schema.returns(), [](const c10::Argument& result) {
               return result.alias_info() != nullptr && !result.alias_info()->isWrite();
           });
}

/// Whether the portable kernels have put a composite kernel of their own on the op's CUDA keys.
bool is_made_of_parts(const c10::OperatorHandle& op) {
    return op.hasKernelForDispatchKey(DispatchKey::AutogradCUDA) &&
           op.hasKernelForDispatchKey(DispatchKey::CUDA);
}

struct NoWarnings final : c10::WarningHandler {
    void process(const c10::Warning& /*warning*/) override {}
};

bool replace_cuda_kernels() {
    NoWarnings about_replacing_kernels;
    const c10::WarningUtils::WarningHandlerGuard quiet(&about_replacing_kernels);
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    const auto replace = [&](const c10::OperatorName& name, DispatchKey key,
                             c10::KernelFunction kernel) {
        if (const auto op = dispatcher.findSchema(name); op && is_made_of_parts(*op)) {
            return;
        }
        static auto& for_good = *new std::vector<c10::RegistrationHandleRAII>;
        for_good.push_back(dispatcher.registerImpl(name, key, std::move(kernel), std::nullopt,
                                                   nullptr, "the simulated GPU"));
    };

    HostOps special = attention_ops();
    special.merge(cudnn_ops());
    special.merge(fused_ops());
    special.merge(quirky_ops());
    special.merge(racing_ops());
    for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
        const auto op = dispatcher.findSchema(name);
        // The ops of other libraries may have CUDA kernels in Python, which run here as they are.
        if (!op || !(name.name.starts_with("aten::") || name.name.starts_with("torchvision::"))) {
            continue;
        }
        const auto found = special.find(toString(name));
        if (found != special.end() || (op->hasKernelForDispatchKey(DispatchKey::CUDA) &&
                                       op->hasComputedKernelForDispatchKey(DispatchKey::CPU) &&
                                       !launches_nothing(op->schema()))) {
            replace(name, DispatchKey::CUDA,
                    c10::KernelFunction::makeFromBoxedFunctor(std::make_unique<SimulatedKernel>(
                        found != special.end() ? found->second : on_cpu)));
        }
    }
    replace({"aten::copy_", ""}, DispatchKey::CUDA,
            c10::KernelFunction::makeFromBoxedFunction<copy>());
    for (const c10::OperatorName& name : std::vector<c10::OperatorName>{
             {"aten::_coalesce", ""}, {"aten::add", "out"}, {"aten::mul", "out"}}) {
        replace(name, DispatchKey::SparseCUDA,
                c10::KernelFunction::makeFromBoxedFunction<run_on_copies>());
    }
    for (const char* layer : {"aten::gru", "aten::lstm", "aten::rnn_relu", "aten::rnn_tanh"}) {
        for (const char* overload : {"input", "data"}) {
            replace({layer, overload}, DispatchKey::AutogradCUDA,
                    c10::KernelFunction::makeFromBoxedFunction<run_without_cudnn>());
        }
    }
    return true;
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): the process cannot go on without it.
[[maybe_unused]] const bool is_loaded = replace_cuda_kernels();

}  // namespace
}  // namespace twinrun::simulated

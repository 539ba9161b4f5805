#include "core/probe/tap.h"

#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "core/probe/kernel_switch.h"
#include "core/probe/op_signature.h"
#include "core/probe/recorder.h"
#include "core/probe/untapped.h"

namespace twinrun::probe {
namespace {

constexpr auto tap_key = c10::DispatchKey::BackendSelect;

bool can_tap(const c10::OperatorHandle& op) {
    // Factories have a kernel on this key already; they show up as the op that fills their result.
    if (op.hasKernelForDispatchKey(tap_key)) {
        return false;
    }
    using enum c10::DispatchKey;
    return !op.hasKernelForDispatchKey(CompositeImplicitAutograd) ||
           op.hasKernelForDispatchKey(CPU) || op.hasKernelForDispatchKey(CUDA) ||
           op.hasKernelForDispatchKey(CompositeExplicitAutograd);
}

/// What ran for the op that this thread is recording. One of its parts may have been switched, and
/// an emulation in there must be labelled all the same.
KernelChoice& kernel_of_current_op() {
    thread_local KernelChoice choice;
    return choice;
}

class TappedOp final : public c10::OperatorKernel {
public:
    TappedOp(const c10::OperatorHandle& op, KernelMode mode, std::uint64_t seed, Recorder* recorder)
        : signature_(op), switch_(op.schema(), mode, seed), recorder_(recorder) {}

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
        // The workers of a parallel op run parts of it, but start with a depth of their own.
        if (recorder_ == nullptr || Untapped::is_active() || at::in_parallel_region()) {
            run(op, keys, *stack);
            return;
        }
        const Untapped parts;
        const Arguments arguments = torch::jit::last(*stack, signature_.arguments.size());
        OpRecord record{.contested_cells = switch_.count_contested_cells(arguments)};
        if (record.contested_cells > 0 &&
            recorder_->may_store(record.contested_cells * sizeof(std::int64_t))) {
            record.contested_indices = switch_.find_contested_cells(arguments);
        }
        auto pending = recorder_->begin_op(std::move(record), signature_, arguments);
        kernel_of_current_op() = {};
        run(op, keys, *stack);
        if (pending) {
            recorder_->end_op(std::move(*pending), kernel_of_current_op(),
                              torch::jit::last(*stack, signature_.result_is_new.size()));
        }
    }

private:
    void run(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack& stack) {
        const KernelChoice choice = switch_.run(stack, [&] {
            op.redispatchBoxed(keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, tap_key),
                               &stack);
        });
        KernelChoice& current = kernel_of_current_op();
        if (choice.mode != KernelMode::stock && current.mode != KernelMode::shuffled) {
            current.mode = choice.mode;
        }
        current.delegation = std::max(current.delegation, choice.delegation);
    }

    OpSignature signature_;
    KernelSwitch switch_;
    Recorder* recorder_;
};

}  // namespace

Tap::Tap(const KernelPlan& kernels, std::uint64_t schedule_seed, Recorder* recorder) {
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
        const KernelMode mode = kernels.mode_of(name.name);
        const auto op = dispatcher.findSchema(name);
        if (!op || !can_tap(*op) || (recorder == nullptr && mode == KernelMode::stock)) {
            continue;
        }
        registrations_.push_back(dispatcher.registerImpl(
            name, tap_key,
            c10::KernelFunction::makeFromBoxedFunctor(
                std::make_unique<TappedOp>(*op, mode, schedule_seed, recorder)),
            std::nullopt, nullptr, "twinrun's probe"));
    }
}

Tap::~Tap() = default;

}  // namespace twinrun::probe

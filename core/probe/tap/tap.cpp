#include "core/probe/tap/tap.h"

#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include "core/plan/switchable_ops.h"
#include "core/probe/portable/composites.h"
#include "core/probe/portable/portable_op.h"
#include "core/probe/portable/unportable_ops.h"
#include "core/probe/record/recorder.h"
#include "core/probe/replay/replayer.h"
#include "core/probe/switch/kernel_switch.h"
#include "core/probe/tap/allocation_tap.h"
#include "core/probe/tap/attention.h"
#include "core/probe/tap/channel_finder.h"
#include "core/probe/tap/op_scope.h"
#include "kernels/device/instruction_sets.h"

namespace twinrun::probe {
namespace {

constexpr auto tap_key = c10::DispatchKey::BackendSelect;

bool can_tap(const c10::OperatorHandle& op) {
    // Factories have a kernel on this key already; they show up as the op that fills their result.
    if (op.hasKernelForDispatchKey(tap_key) || op.schema().name().starts_with("profiler::")) {
        return false;
    }
    using enum c10::DispatchKey;
    return !op.hasKernelForDispatchKey(CompositeImplicitAutograd) ||
           op.hasKernelForDispatchKey(CPU) || op.hasKernelForDispatchKey(CUDA) ||
           op.hasKernelForDispatchKey(CompositeExplicitAutograd);
}

/// The dispatcher calls this under its lock, and before a new op has its kernels.
class Listener final : public c10::OpRegistrationListener {
public:
    explicit Listener(std::function<void(const c10::OperatorName&, bool is_defined)> on_change)
        : on_change_(std::move(on_change)) {}

    void onOperatorRegistered(const c10::OperatorHandle& op) override {
        on_change_(op.operator_name(), true);
    }
    void onOperatorDeregistered(const c10::OperatorHandle& op) override {
        on_change_(op.operator_name(), false);
    }

private:
    std::function<void(const c10::OperatorName&, bool)> on_change_;
};

}  // namespace

struct Tap::Parts {
    ProbeSettings settings;
    OpenStep* step;  ///< Null if no ops are recorded.
    portable::UnportableOps unportable_ops;
    std::atomic<bool> is_disabled = false;

    std::mutex mutex;
    std::atomic<bool> has_new_ops = false;
    std::vector<c10::OperatorName> new_ops;
    std::unordered_map<c10::OperatorName, TappedOp*> tapped;
    std::vector<c10::RegistrationHandleRAII> registrations;
    std::unique_ptr<torch::Library> allocations;
    std::unique_ptr<torch::Library> attention;
    std::vector<std::unique_ptr<torch::Library>> composites;
    std::optional<c10::RegistrationHandleRAII> listening;
};

class Tap::TappedOp final : public c10::OperatorKernel {
public:
    TappedOp(const c10::OperatorHandle& op, KernelMode mode, Tap& tap)
        : signature_(op),
          unused_seeds_(op.schema()),
          channel_finder_(op.schema()),
          switch_(op.schema(), mode, tap.parts_->settings.schedule_seed),
          switch_name_(switch_name(op.schema().name())),
          is_replayed_(op.schema().name() == tap.parts_->settings.replay.op),
          tap_(&tap) {
        if (mode == KernelMode::portable) {
            portable_.emplace(op);
        }
    }

    /// For an op that was deregistered. Its name may be defined again, with other arguments.
    void retire() { is_retired_ = true; }

    void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet keys, c10::Stack* stack) {
        const Parts& parts = *tap_->parts_;
        const auto below = keys & c10::DispatchKeySet(c10::DispatchKeySet::FULL_AFTER, tap_key);
        const auto run_stock = [&] { op.redispatchBoxed(below, stack); };
        OpenStep* const step = parts.step;
        if (portable_ && !parts.is_disabled) {
            tap_->tap_new_ops();  // Even an op that nothing records must not go unseen.
        }
        if ((parts.is_disabled && !portable_) || is_retired_ ||
            keys.has_backend(c10::BackendComponent::MetaBit)) {
            run_stock();
        } else if (step == nullptr || !step->is_on || !step->has_ops ||
                   RecordingPause::is_active() || at::in_parallel_region()) {
            // A parallel op's worker threads run parts of it, but do not inherit its pause.
            run(*stack, run_stock);
        } else if (signature_.pins_memory && step->sites.is_on_side_thread()) {
            // A loader's own thread. Its batches are read when the training takes them.
            const RecordingPause pause;
            run_stock();
        } else if (signature_.computes) {
            tap_->tap_new_ops();
            if (is_replayed_) {
                replay_if_wanted(parts.settings, op.schema(), signature_,
                                 torch::jit::last(*stack, signature_.arguments.size()),
                                 [&](c10::Stack& copy) {
                                     run_kernel(copy, [&] { op.redispatchBoxed(below, &copy); });
                                 });
            }
            record(*step, *stack, run_stock);
        } else {
            step->sites.place_view();
            const RecordingPause pause;
            run_stock();
            if (signature_.allocates) {
                step->add_allocation(stack->back().toTensor());
            }
        }
    }

private:
    Contest contest_of(OpenStep& step, Arguments arguments) const {
        Contest contest{switch_.count_contested_cells(arguments)};
        if (!contest.count.defined()) {
            return contest;
        }
        // Asking a GPU for the count would make the host wait, so there the first argument's size
        // stands in for it.
        const ProbesOwnOps own_ops;
        const std::int64_t bytes = contest.count.is_cpu() ? contest.count.item<std::int64_t>() * 8
                                                          : arguments.front().toTensor().numel();
        if (std::unique_lock lock(step.mutex); bytes > 0 && step.take_room(bytes)) {
            lock.unlock();
            contest.cells = switch_.find_contested_cells(arguments);
        }
        return contest;
    }

    void record(OpenStep& step, c10::Stack& stack, c10::function_ref<void()> run_stock) {
        const Arguments arguments = torch::jit::last(stack, signature_.arguments.size());
        OpScope scope(step, signature_, arguments, contest_of(step, arguments));
        run(stack, run_stock);
        scope.finish(torch::jit::last(stack, signature_.result_is_new.size()));
    }

    KernelChoice run_kernel(c10::Stack& stack, c10::function_ref<void()> run_stock) {
        if (!portable_) {
            return switch_.run(stack, run_stock);
        }
        const KernelChoice choice = portable_->run(stack, run_stock);
        if (choice.delegation == Delegation::not_portable) {
            tap_->report_unportable(signature_.name);
        }
        return choice;
    }

    void run(c10::Stack& stack, c10::function_ref<void()> run_stock) {
        const Arguments arguments = torch::jit::last(stack, signature_.arguments.size());
        PendingOp* const op = OpScope::current();
        const auto unused =
            op != nullptr ? unused_seeds_.of_call(arguments) : c10::ArrayRef<std::size_t>();
        std::optional<DrawWatch> draw;
        if (signature_.draws_random_numbers) {
            draw.emplace(arguments);
        }
        // Ignore the parts of an aten op: on a GPU, that op would be made of other parts.
        const bool is_run_on_gpus =
            op != nullptr &&
            (op->record.name == signature_.name || !op->record.name.text().starts_with("aten::"));
        const CudaRace* const race =
            is_run_on_gpus && !portable_ ? switch_.race_on_cuda(arguments) : nullptr;
        const auto channel = op != nullptr ? channel_finder_.of_call(arguments) : std::nullopt;
        const std::size_t channels_before = channel ? op->record.channels.size() : 0;
        const KernelChoice choice = run_kernel(stack, run_stock);
        // If the op communicates through other ops, those have said how.
        if (channel && op->record.channels.size() == channels_before) {
            op->record.channels.push_back(*channel);
        }
        if (draw) {
            draw->finish();
        }
        UnusedSeeds::zero(unused, torch::jit::last(stack, signature_.result_is_new.size()));
        // The recorded op is labelled as emulated even if only one of its parts was.
        if (op != nullptr) {
            OpRecord* const record = &op->record;
            KernelChoice& current = record->kernel;
            if (choice.mode != KernelMode::stock && current.mode != KernelMode::shuffled) {
                current.mode = choice.mode;
            }
            current.delegation = std::max(current.delegation, choice.delegation);
            if (record->name != signature_.name && record->switchable_part.empty() &&
                !is_deterministic(choice)) {
                record->switchable_part = switch_name_;
            }
            if (race != nullptr && race->remains_after(choice) && record->would_race.empty()) {
                record->would_race = signature_.name;
            }
        }
    }

    OpSignature signature_;
    UnusedSeeds unused_seeds_;
    ChannelFinder channel_finder_;
    KernelSwitch switch_;
    std::optional<portable::PortableOp> portable_;
    Symbol switch_name_;
    bool is_replayed_;
    Tap* tap_;
    std::atomic<bool> is_retired_ = false;
};

Tap::Tap(const ProbeSettings& settings, Recorder* recorder, void (*find_source)(Site&))
    : parts_(new Parts{settings,
                       recorder != nullptr && recorder->step.finest_level == Level::ops
                           ? &recorder->step
                           : nullptr,
                       {recorder != nullptr ? &recorder->step : nullptr, find_source}}) {
    if (is_portable() && !kernels::has_fused_multiply_add()) {
        throw Error("The portable kernels need fused multiply-add, which this CPU lacks.");
    }
    if (std::error_code ignored; !settings.receipt.empty()) {
        remove(settings.receipt, ignored);
    }
    // The dispatcher also tells a new listener of the ops that already exist.
    parts_->listening =
        c10::Dispatcher::singleton().addRegistrationListener(std::make_unique<Listener>(
            [parts = parts_.get()](const c10::OperatorName& name, bool is_defined) {
                const std::scoped_lock lock(parts->mutex);
                if (is_defined) {
                    parts->new_ops.push_back(name);
                    parts->has_new_ops = true;
                } else if (const auto tapped = parts->tapped.find(name);
                           tapped != parts->tapped.end()) {
                    tapped->second->retire();
                }
            }));
    tap_new_ops();
    if (parts_->step != nullptr) {
        parts_->allocations = tap_allocations(*parts_->step);
    }
    if (settings.kernels.mode_of(cudnn_attention_backward) == KernelMode::deterministic) {
        parts_->attention = keep_attention_off_cudnn();
    }
    if (is_portable()) {
        parts_->composites = portable::unify_composites();
    }
}

Tap::~Tap() = default;

void Tap::tap_new_ops() {
    if (!parts_->has_new_ops.load(std::memory_order_relaxed) ||
        !parts_->has_new_ops.exchange(false)) {
        return;
    }
    // Never held while calling the dispatcher, which calls the listener under a lock of its own.
    std::unique_lock lock(parts_->mutex);
    const std::vector<c10::OperatorName> names = std::exchange(parts_->new_ops, {});
    lock.unlock();
    c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
    for (const c10::OperatorName& name : names) {
        const KernelMode mode = parts_->settings.kernels.mode_of(name.name);
        const auto op = dispatcher.findSchema(name);
        if (!op || !can_tap(*op) || (parts_->step == nullptr && mode == KernelMode::stock)) {
            continue;
        }
        auto kernel = std::make_unique<TappedOp>(*op, mode, *this);
        TappedOp* const tapped = kernel.get();
        auto registration = dispatcher.registerImpl(
            name, tap_key, c10::KernelFunction::makeFromBoxedFunctor(std::move(kernel)),
            std::nullopt, nullptr, "twinrun's probe");
        const std::scoped_lock again(parts_->mutex);
        parts_->tapped[name] = tapped;
        parts_->registrations.push_back(std::move(registration));
    }
}

bool Tap::changes_attention() const {
    return parts_->attention != nullptr;
}

bool Tap::is_portable() const {
    return parts_->settings.kernels.is_portable();
}

void Tap::report_unportable(Symbol op) {
    parts_->unportable_ops.report(op);
}

void Tap::disable() {
    parts_->is_disabled = true;
}

}  // namespace twinrun::probe

#include "core/probe/tap/op_scope.h"

#include <ATen/Context.h>

#include <bit>

#include "core/base/checksum.h"
#include "core/probe/read/devices.h"
#include "core/probe/read/snapshot.h"

namespace twinrun::probe {
namespace {

PendingOp*& op_of_this_thread() {
    thread_local PendingOp* op = nullptr;
    return op;
}

bool has_default_generator(const at::Tensor& tensor) {
    return tensor.defined() &&
           (tensor.is_cpu() || tensor.is_cuda() || tensor.is_mps() || tensor.is_xpu());
}

}  // namespace

OpScope::OpScope(OpenStep& step, const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                 const Contest& contest)
    : step_(&step), signature_(&signature), kept_arguments_(arguments.size()) {
    op_.record.name = signature.name;
    const Placement placement = step.sites.place_op();
    placement.apply_to(op_.record);
    op_.turn = placement.turn;

    std::unique_lock lock(step.mutex);
    is_kept_ = step.kept_op && !step.capture && step.kept_op->is_next(op_.record);
    // An optimizer calls `item` on its step counters, which are not results.
    op_.sketches_inputs = step.plan.read_out_sketches && placement.phase != Phase::optimizer &&
                          hands_out_inputs(signature.name.text());
    op_.sketches_outputs = step.plan.op_sketches && !op_.sketches_inputs;
    // These ops cannot race, and what they compute is read as the state at the step's end.
    op_.is_skipped =
        signature.is_elementwise && placement.phase == Phase::optimizer && step.is_brief();
    const std::uint64_t control_seed = step.plan.control_seed;
    op_.read_inputs(signature, arguments, step.reader);
    op_.read_contest(contest, step.reader);
    if (!signature.may_fill_inputs) {
        for (const FutureReading& input : op_.inputs) {
            step.note_if_unwritten(input, op_.turn);
        }
    }
    lock.unlock();  // Copying a reference to a tensor may take Python's lock.

    if (is_kept_) {
        keep(&KeptOp::keep_inputs, tensors_read(signature, arguments));
    }
    if (control_seed != 0) {
        nudge_.emplace(step, signature, arguments, placement.phase, control_seed);
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (op_.needs_arguments_afterwards || signature.arguments[index].is_written) {
            kept_arguments_[index] = arguments[index];
        }
    }
    op_of_this_thread() = &op_;
}

OpScope::~OpScope() {
    op_of_this_thread() = nullptr;
    try {
        if (!is_finished_) {
            const std::scoped_lock lock(step_->mutex);
            step_->reader.gpus().launch();  // The op's inputs are about to be freed.
        }
    } catch (const std::exception&) {
        return;  // The GPU has failed, and the op's own exception says how.
    }
}

void OpScope::finish(c10::ArrayRef<c10::IValue> results) {
    if (nudge_) {
        nudge_->apply(tensors_written(*signature_, kept_arguments_, results));
    }
    if (is_kept_) {
        keep(&KeptOp::keep_outputs, tensors_written(*signature_, kept_arguments_, results));
    }
    const std::scoped_lock lock(step_->mutex);
    op_.read_outputs(*signature_, kept_arguments_, results, step_->reader);
    step_->reader.gpus().launch();
    is_finished_ = true;
    if (step_->capture && op_.is_captured()) {
        op_.record.on_side_thread = false;  // In a graph, the order of its ops is fixed.
        step_->capture->append(std::move(op_));
    } else {
        step_->pending.append(std::move(op_));
    }
}

void OpScope::keep(decltype(&KeptOp::keep_inputs) side, const std::vector<at::Tensor>& tensors) {
    const std::scoped_lock lock(step_->mutex);
    if (step_->kept_op) {
        step_->use_up_room(std::invoke(side, *step_->kept_op, tensors, step_->reader));
    }
}

PendingOp* OpScope::current() {
    return op_of_this_thread();
}

Hash state_of(at::Generator generator) {
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(generator.mutex());
    return static_cast<Hash>(checksum_of_memory(generator.get_state()));
}

Hash state_of_default_generators(c10::Device device) {
    const Hash of_cpu = state_of(at::globalContext().defaultGenerator(c10::kCPU));
    return device.is_cuda() && !is_capturing(device)
               ? of_cpu + state_of(at::globalContext().defaultGenerator(device))
               : of_cpu;
}

GeneratorId id_of(const at::Generator& generator) {
    return generator_id_at(std::bit_cast<std::uintptr_t>(generator.unsafeGetGeneratorImpl()));
}

GeneratorId generator_id_at(std::uint64_t address) {
    return static_cast<GeneratorId>(address == 0 ? 0
                                                 : static_cast<std::uint32_t>(fold(0, address)));
}

DrawWatch::DrawWatch(c10::ArrayRef<c10::IValue> arguments) {
    PendingOp* const op = OpScope::current();
    if (op == nullptr || op->record.generator != Hash::absent) {
        return;
    }
    for (const c10::IValue& argument : arguments) {
        if (argument.isGenerator()) {
            generator_ = argument.toGenerator();
        } else if (!generator_.defined() && argument.isTensor() &&
                   has_default_generator(argument.toTensor())) {
            generator_ = at::globalContext().defaultGenerator(argument.toTensor().device());
        }
    }
    if (generator_.defined() && is_capturing(generator_.device())) {
        op->captured_generator = std::exchange(generator_, {});
    } else if (generator_.defined()) {
        before_ = state_of(generator_);
    }
}

void DrawWatch::finish() {
    PendingOp* const op = OpScope::current();
    if (generator_.defined() && op->record.generator == Hash::absent &&
        state_of(generator_) != before_) {
        op->record.generator = before_;
        op->record.generator_id = id_of(generator_);
    }
}

}  // namespace twinrun::probe

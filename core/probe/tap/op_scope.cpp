#include "core/probe/tap/op_scope.h"

#include <ATen/Context.h>

#include <bit>

#include "core/base/checksum.h"
#include "core/probe/read/devices.h"
#include "core/probe/read/snapshot.h"
#include "core/probe/record/recorder.h"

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

OpScope::OpScope(Recorder& recorder, const OpSignature& signature,
                 c10::ArrayRef<c10::IValue> arguments, const Contest& contest)
    : recorder_(&recorder), signature_(&signature), kept_arguments_(arguments.size()) {
    recorder.begin_op(op_, signature, arguments, contest);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (op_.needs_arguments_afterwards || signature.arguments[index].is_written) {
            kept_arguments_[index] = arguments[index];
        }
    }
    op_of_this_thread() = &op_;
}

OpScope::~OpScope() {
    op_of_this_thread() = nullptr;
    if (!is_finished_) {
        recorder_->abandon_op();
    }
}

void OpScope::finish(c10::ArrayRef<c10::IValue> results) {
    recorder_->end_op(std::move(op_), *signature_, kept_arguments_, results);
    is_finished_ = true;
}

PendingOp* OpScope::current() {
    return op_of_this_thread();
}

Hash state_of(at::Generator generator) {
    const Unseen unseen;
    const std::scoped_lock lock(generator.mutex());
    return static_cast<Hash>(checksum_of_memory(generator.get_state()));
}

GeneratorId id_of(const at::Generator& generator) {
    return static_cast<GeneratorId>(static_cast<std::uint32_t>(
        fold(0, std::bit_cast<std::uintptr_t>(generator.unsafeGetGeneratorImpl()))));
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

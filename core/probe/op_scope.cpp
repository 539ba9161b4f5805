#include "core/probe/op_scope.h"

#include <ATen/Context.h>

#include <bit>

#include "core/probe/recorder.h"
#include "core/trace/checksum.h"

namespace twinrun::probe {
namespace {

OpRecord*& record_of_this_thread() {
    thread_local OpRecord* record = nullptr;
    return record;
}

Hash state_of(at::Generator& generator) {
    const std::scoped_lock lock(generator.mutex());
    return static_cast<Hash>(checksum_of_memory(generator.get_state()));
}

}  // namespace

OpScope::OpScope(Recorder& recorder, const OpSignature& signature,
                 c10::ArrayRef<c10::IValue> arguments, OpRecord record)
    : recorder_(&recorder), signature_(&signature), op_{std::move(record)} {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (signature.arguments[index].is_written) {
            written_arguments_.push_back(arguments[index]);
        }
    }
    recorder.begin_op(op_, signature, arguments);
    record_of_this_thread() = &op_.record;
}

OpScope::~OpScope() {
    record_of_this_thread() = nullptr;
}

void OpScope::finish(c10::ArrayRef<c10::IValue> results) {
    recorder_->end_op(std::move(op_), *signature_, results, written_arguments_);
}

OpRecord* OpScope::current_record() {
    return record_of_this_thread();
}

DrawWatch::DrawWatch(c10::ArrayRef<c10::IValue> arguments) {
    const OpRecord* const record = OpScope::current_record();
    if (record == nullptr || record->generator != Hash::absent) {
        return;
    }
    for (const c10::IValue& argument : arguments) {
        if (argument.isGenerator()) {
            generator_ = argument.toGenerator();
        } else if (!generator_.defined() && argument.isTensor() && argument.toTensor().defined() &&
                   (argument.toTensor().is_cpu() || argument.toTensor().is_cuda())) {
            generator_ = at::globalContext().defaultGenerator(argument.toTensor().device());
        }
    }
    if (generator_.defined()) {
        before_ = state_of(generator_);
    }
}

void DrawWatch::finish() {
    OpRecord* const record = OpScope::current_record();
    if (generator_.defined() && record->generator == Hash::absent &&
        state_of(generator_) != before_) {
        record->generator = before_;
        record->generator_id = static_cast<GeneratorId>(static_cast<std::uint32_t>(
            fold(0, std::bit_cast<std::uintptr_t>(generator_.unsafeGetGeneratorImpl()))));
    }
}

}  // namespace twinrun::probe

#include "core/probe/pending_op.h"

#include <bit>

#include "core/probe/tensor_types.h"
#include "core/probe/untapped.h"
#include "core/trace/checksum.h"

namespace twinrun::probe {
namespace {

using Use = TensorReader::Use;

/// Calls `visit` with the value or, if it is a list, with each of its elements and of theirs.
void for_each_item(const c10::IValue& value, const auto& visit) {
    if (!value.isList()) {
        visit(value);
        return;
    }
    for (const c10::IValue& item : value.toListRef()) {
        std::ranges::for_each(item.isList() ? item.toListRef() : c10::ArrayRef(item), visit);
    }
}

/// Zero for what cannot change an op's result, such as devices and streams.
std::uint64_t digest_of_scalar(const c10::IValue& value) {
    if (value.isInt()) {
        return fold(1, value.toInt());
    }
    if (value.isBool()) {
        return fold(2, value.toBool() ? 1 : 0);
    }
    if (value.isDouble()) {
        return fold(3, std::bit_cast<std::uint64_t>(value.toDouble()));
    }
    if (value.isComplexDouble()) {
        const auto number = value.toComplexDouble();
        return checksum(std::as_bytes(std::span(&number, 1)));
    }
    if (value.isString()) {
        return checksum(value.toStringRef());
    }
    return value.isTensor() && is_wrapped_number(value.toTensor())
               ? checksum_of_memory(value.toTensor())
               : 0;
}

std::vector<Operand> operands_of(const std::vector<FutureReading>& readings) {
    std::vector<Operand> operands;
    operands.reserve(readings.size());
    for (const FutureReading& reading : readings) {
        operands.push_back(reading->operand);
    }
    return operands;
}

}  // namespace

void PendingOp::read_inputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                            TensorReader& reader) {
    const bool makes_a_batch =
        signature.gathers && record.site.module.empty() && record.phase < Phase::backward;
    inputs.reserve(arguments.size());
    std::uint64_t scalars = 0;
    std::uint64_t unordered = 0;
    const auto read = [&](const c10::IValue& item) {
        if (!item.isTensor() || is_wrapped_number(item.toTensor())) {
            scalars = fold(scalars, digest_of_scalar(item));
            return;
        }
        inputs.push_back(
            reader.read(item.toTensor(), signature.is_arrival ? Use::arrival : Use::input));
        if (signature.is_arrival || makes_a_batch || inputs.back()->operand.buffer_is_new) {
            unordered += unordered_hash(item.toTensor());
        }
    };
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (signature.arguments[index].is_read) {
            scalars = fold(scalars, index);
            for_each_item(arguments[index], read);
        }
    }
    record.scalars = static_cast<Hash>(scalars);
    record.unordered = static_cast<Hash>(unordered);
}

void PendingOp::read_outputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> results,
                             c10::ArrayRef<c10::IValue> written, TensorReader& reader) {
    if (signature.is_arrival) {
        outputs = inputs;
        return;
    }
    const auto read = [&](const c10::IValue& item) {
        if (item.isTensor()) {
            outputs.push_back(
                reader.read(item.toTensor(), signature.is_collective ? Use::promise : Use::output));
        } else if (!signature.is_collective) {
            outputs.push_back(std::make_shared<Reading>(
                Reading{.operand = {static_cast<Hash>(digest_of_scalar(item))}}));
        }
    };
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (signature.result_is_new[index]) {
            for_each_item(results[index], read);
        }
    }
    for (const c10::IValue& argument : written) {
        for_each_item(argument, read);
    }
    if (signature.rectifies && is_readable(results.front().toTensor())) {
        const Unseen unseen;
        signs = reader.read(results.front().toTensor().gt(0), Use::output);
    }
}

OpRecord PendingOp::finish() && {
    record.inputs = operands_of(inputs);
    record.outputs = operands_of(outputs);
    record.signs = signs ? signs->operand.hash : Hash::absent;
    return std::move(record);
}

}  // namespace twinrun::probe

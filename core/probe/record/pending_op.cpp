#include "core/probe/record/pending_op.h"

#include <bit>

#include "core/base/checksum.h"
#include "core/base/collect.h"
#include "core/probe/read/snapshot.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {
namespace {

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

bool has_values(const c10::IValue& item) {
    return item.isTensor() && !is_wrapped_number(item.toTensor());
}

bool copies_without_blocking(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments) {
    return signature.non_blocking && arguments[*signature.non_blocking].toBool();
}

bool is_pinned(const at::Tensor& tensor) {
    const ProbesOwnOps own_ops;
    return tensor.defined() && tensor.is_cpu() && is_readable(tensor) && tensor.is_pinned();
}

/// In the order of PendingOp::outputs.
void for_each_output(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                     c10::ArrayRef<c10::IValue> results, const auto& visit) {
    for (std::size_t index = 0; index < results.size(); ++index) {
        if (signature.result_is_new[index]) {
            for_each_item(results[index], visit);
        }
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (signature.arguments[index].is_written) {
            for_each_item(arguments[index], visit);
        }
    }
}

/// Reads the destination of a copy that does not block. `of_source` is null if the source is
/// pinned, and is filled in here.
FutureReading read_copy(const at::Tensor& source, FutureReading& of_source,
                        const at::Tensor& destination, ReadRequest request, TensorReader& reader) {
    if (of_source && of_source->is_on_gpu && is_pinned(destination)) {
        return reader.read_as_copy_of(destination, Use::promise, of_source, source.device());
    }
    FutureReading of_destination = reader.read(destination, request);
    if (!of_source) {
        of_source =
            of_destination->is_on_gpu
                ? reader.read_as_copy_of(source, Use::mention, of_destination, destination.device())
                : reader.read(source, {Use::input});
    }
    return of_destination;
}

Use use_of_inputs(const OpSignature& signature) {
    if (signature.is_arrival) {
        return Use::arrival;
    }
    return signature.is_read_out ? Use::read_out : Use::input;
}

std::optional<c10::Device> gpu_among(c10::ArrayRef<c10::IValue> arguments) {
    std::optional<c10::Device> gpu;
    for (const c10::IValue& argument : arguments) {
        for_each_item(argument, [&](const c10::IValue& item) {
            if (!gpu && item.isTensor() && item.toTensor().is_cuda()) {
                gpu = item.toTensor().device();
            }
        });
    }
    return gpu;
}

bool may_overwrite_unread(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                          const GpuReader& reader) {
    bool may = !signature.is_builtin;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (signature.arguments[index].is_written) {
            for_each_item(arguments[index], [&](const c10::IValue& item) {
                may = may || (item.isTensor() && reader.has_yet_to_read(item.toTensor()));
            });
        }
    }
    return may;
}

}  // namespace

std::vector<at::Tensor> tensors_read(const OpSignature& signature,
                                     c10::ArrayRef<c10::IValue> arguments) {
    std::vector<at::Tensor> tensors;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        for_each_item(arguments[index], [&](const c10::IValue& item) {
            if (signature.arguments[index].is_read && has_values(item)) {
                tensors.push_back(item.toTensor());
            }
        });
    }
    return tensors;
}

std::vector<at::Tensor> tensors_written(const OpSignature& signature,
                                        c10::ArrayRef<c10::IValue> arguments,
                                        c10::ArrayRef<c10::IValue> results) {
    std::vector<at::Tensor> tensors;
    for_each_output(signature, arguments, results, [&](const c10::IValue& item) {
        tensors.push_back(has_values(item) ? item.toTensor() : at::Tensor());
    });
    return tensors;
}

void PendingOp::read_inputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                            TensorReader& reader) {
    const bool makes_a_batch =
        signature.gathers && record.site.module.empty() && record.phase < Phase::backward;
    const bool is_a_librarys_kernel =
        !signature.is_builtin && !signature.is_arrival && !signature.is_read_out;
    borrower = is_a_librarys_kernel ? gpu_among(arguments) : std::nullopt;
    const ReadRequest request{
        .use = use_of_inputs(signature),
        .also = signature.is_arrival || makes_a_batch ? Also::unordered : Also::unordered_if_new,
        .is_sketched = sketches_inputs || (sketches_outputs && signature.is_arrival),
        .is_skipped = is_skipped,
        .borrower = borrower};
    const bool does_not_block = copies_without_blocking(signature, arguments);
    is_triton_kernel = signature.is_triton_kernel;
    ignores_unfilled_inputs = signature.may_fill_inputs && !signature.is_collective;
    inputs.reserve(arguments.size());
    std::uint64_t scalars = 0;
    const auto read = [&](const c10::IValue& item) {
        if (!has_values(item)) {
            scalars = fold(scalars, digest_of_scalar(item));
        } else if (does_not_block && is_pinned(item.toTensor())) {
            inputs.emplace_back();  // read_copy reads it.
        } else {
            inputs.push_back(reader.read(item.toTensor(), request));
        }
    };
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (signature.arguments[index].is_read) {
            scalars = fold(scalars, index);
            for_each_item(arguments[index], read);
        }
    }
    record.scalars = static_cast<Hash>(scalars);
    // A GPU reads the inputs along with the outputs, which saves a launch, unless the op may
    // overwrite them first.
    if (!reader.gpus().is_idle() && may_overwrite_unread(signature, arguments, reader.gpus())) {
        reader.gpus().launch();
    }
    needs_arguments_afterwards = does_not_block || !reader.gpus().is_idle();
}

void PendingOp::read_contest(const Contest& contest, TensorReader& reader) {
    contested_count = contest.count.defined() ? reader.download(contest.count) : nullptr;
    contested_cells = contest.cells.defined() ? reader.download(contest.cells) : nullptr;
}

void PendingOp::read_outputs(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                             c10::ArrayRef<c10::IValue> results, TensorReader& reader) {
    if (signature.is_arrival) {
        outputs = inputs;
        return;
    }
    const std::vector<at::Tensor> sources =
        needs_arguments_afterwards && copies_without_blocking(signature, arguments)
            ? tensors_read(signature, arguments)
            : std::vector<at::Tensor>();
    const std::uint64_t place = place_digest(record);
    has_signs = signature.rectifies;
    const auto read = [&](const c10::IValue& item) {
        const std::size_t number = outputs.size();
        const ReadRequest request{signature.is_collective ? Use::promise : Use::output,
                                  has_signs ? Also::signs : Also::nothing,
                                  fold(place, number),
                                  sketches_outputs,
                                  is_skipped,
                                  borrower};
        if (item.isTensor()) {
            outputs.push_back(number < sources.size() ? read_copy(sources[number], inputs[number],
                                                                  item.toTensor(), request, reader)
                                                      : reader.read(item.toTensor(), request));
        } else if (!signature.is_collective) {
            outputs.push_back(std::make_shared<Reading>(
                Reading{.operand = {static_cast<Hash>(digest_of_scalar(item))}}));
        }
    };
    for_each_output(signature, arguments, results, read);
}

bool PendingOp::is_captured() const {
    return std::ranges::any_of(inputs, &Reading::is_captured) ||
           std::ranges::any_of(outputs, &Reading::is_captured);
}

OpRecord PendingOp::finish() && {
    record.inputs = collect(inputs, &Reading::operand);
    record.outputs = collect(outputs, &Reading::operand);
    std::uint64_t unordered = 0;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (is_triton_kernel && record.outputs[index].hash == record.inputs[index].hash &&
            !inputs[index]->is_unwritten()) {
            record.outputs[index].hash = Hash::absent;  // The kernel has only read it.
        }
        if (ignores_unfilled_inputs && inputs[index]->is_unwritten()) {
            record.inputs[index].hash = Hash::absent;
        } else {
            unordered += inputs[index]->second_hash;
        }
    }
    if (sketches_inputs || sketches_outputs) {
        record.sketches = collect(sketches_inputs ? inputs : outputs, &Reading::summary_or_zeros);
    }
    const auto is_finite = [](const FutureReading& each) {
        return each->finiteness == Finiteness::finite;
    };
    if (!std::ranges::all_of(inputs, is_finite) || !std::ranges::all_of(outputs, is_finite)) {
        record.finiteness = collect(inputs, &Reading::finiteness);
        std::ranges::copy(collect(outputs, &Reading::finiteness),
                          std::back_inserter(record.finiteness));
    }
    record.has_kept_hash = std::ranges::any_of(inputs, &Reading::has_kept_hash);
    record.unordered = static_cast<Hash>(unordered);
    record.signs = has_signs ? static_cast<Hash>(outputs.front()->second_hash) : Hash::absent;
    if (contested_count) {
        record.contested_cells = contested_count->item<std::int64_t>();
        record.would_race = record.contested_cells > 0 ? record.would_race : Symbol();
    }
    if (contested_cells) {
        const at::Tensor places = contested_cells->nonzero().contiguous();
        const auto* const first = places.const_data_ptr<std::int64_t>();
        record.contested_indices.assign(first, first + places.numel());
    }
    return std::move(record);
}

}  // namespace twinrun::probe

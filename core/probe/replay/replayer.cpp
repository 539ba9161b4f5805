#include "core/probe/replay/replayer.h"

#include "core/probe/read/devices.h"
#include "core/probe/read/snapshot.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/record/pending_op.h"
#include "core/probe/replay/call_description.h"
#include "core/probe/tap/recording_pause.h"
#include "core/trace/digest.h"
#include "core/trace/journal_names.h"
#include "core/trace/journal_writer.h"

namespace twinrun::probe {
namespace {

using Values = c10::ArrayRef<c10::IValue>;
using Runner = c10::function_ref<void(torch::jit::Stack&)>;

std::uint64_t hash_call(const OpSignature& signature, Values arguments) {
    TensorReader reader;  // A separate reader, since this waits for the GPU in mid-step.
    PendingOp op{{.name = signature.name}};
    op.read_inputs(signature, arguments, reader);
    std::erase(op.inputs, nullptr);  // The pinned source of a copy, which is not read beforehand.
    reader.finish_step();
    return call_of(std::move(op).finish());
}

/// The argument, with each of its tensors replaced.
c10::IValue map_tensors(const c10::IValue& argument, const auto& replace) {
    const auto of_item = [&](const c10::IValue& item) {
        const bool has_values =
            item.isTensor() && item.toTensor().defined() && !is_wrapped_number(item.toTensor());
        return has_values ? c10::IValue(replace(item.toTensor())) : item;
    };
    if (!argument.isList()) {
        return of_item(argument);
    }
    const c10::impl::GenericList list(argument.toList().elementType());
    for (const c10::IValue& item : argument.toListRef()) {
        list.push_back(of_item(item));
    }
    return list;
}

ReplayTensor to_record(std::size_t number, const at::Tensor& tensor) {
    const std::shared_ptr<const Tensor> stored = to_stored(snapshot(tensor));
    return {static_cast<std::uint32_t>(number), static_cast<Hash>(digest(*stored)), stored};
}

/// Runs the op on copies of what it writes to, and returns its results and then those copies.
std::vector<ReplayTensor> outputs_of(const OpSignature& signature, Values arguments, Runner run) {
    torch::jit::Stack stack(arguments.begin(), arguments.end());
    std::vector<c10::IValue> written;
    for (std::size_t index = 0; index < stack.size(); ++index) {
        if (signature.arguments[index].is_written) {
            stack[index] = written.emplace_back(
                map_tensors(stack[index], [](const at::Tensor& tensor) { return tensor.clone(); }));
        }
    }
    run(stack);
    std::vector<c10::IValue> outputs;
    for (std::size_t index = 0; index < stack.size(); ++index) {
        if (signature.result_is_new[index]) {
            outputs.push_back(stack[index]);
        }
    }
    outputs.insert(outputs.end(), written.begin(), written.end());
    std::vector<ReplayTensor> records;
    std::size_t number = 0;
    for (const c10::IValue& value : outputs) {
        for (const c10::IValue& item : value.isList() ? value.toListRef() : Values(value)) {
            if (item.isTensor() && item.toTensor().defined() && is_storable(item.toTensor())) {
                records.push_back(to_record(number, item.toTensor()));
            }
            ++number;
        }
    }
    return records;
}

/// Empty for an op that has no float64 kernel.
std::vector<ReplayTensor> float64_outputs_of(const OpSignature& signature, Values arguments,
                                             Runner run) try {
    std::vector<c10::IValue> widened;
    for (const c10::IValue& argument : arguments) {
        widened.push_back(map_tensors(argument, [](const at::Tensor& tensor) {
            return tensor.is_floating_point() ? tensor.to(at::kDouble) : tensor;
        }));
    }
    return outputs_of(signature, widened, run);
} catch (const std::exception&) {
    return {};
}

}  // namespace

void replay_if_wanted(const ProbeSettings& settings, const c10::FunctionSchema& schema,
                      const OpSignature& signature, Values arguments, Runner run) {
    const ProbesOwnOps own_ops;
    const bool is_captured = std::ranges::any_of(arguments, [](const c10::IValue& argument) {
        return argument.isTensor() && argument.toTensor().defined() &&
               is_capturing(argument.toTensor().device());
    });
    if (is_captured || hash_call(signature, arguments) != settings.replay.call) {
        return;
    }
    const auto path = claim_journal(replay_journal(settings.journal), no_rank);
    if (path.empty()) {
        return;
    }
    JournalWriter journal(path);
    journal.write(RunInfo{});
    std::vector<at::Tensor> inputs;
    ReplayStart start{describe_call(schema, arguments, inputs)};
    for (const at::Tensor& input : inputs) {
        start.inputs.push_back(to_record(start.inputs.size(), input));
    }
    start.reference = float64_outputs_of(signature, arguments, run);
    journal.write(start);
    for (int replay = 0; replay < ReplayTarget::replays; ++replay) {
        journal.write(ReplayResult{outputs_of(signature, arguments, run)});
    }
    journal.write(RunEnd{});
}

}  // namespace twinrun::probe

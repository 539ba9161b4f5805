#include "core/probe/recorder.h"

#include <bit>

#include "core/probe/tensor_types.h"
#include "core/probe/untapped.h"

namespace twinrun::probe {

Recorder::Recorder(const ProbeSettings& settings, const RunInfo& info)
    : tensors_(settings.tensors), journal_(settings.journal) {
    journal_.write(info);
}

void Recorder::watch_state(StateLister lister) {
    const std::scoped_lock lock(mutex_);
    list_state_ = std::move(lister);
}

bool Recorder::may_store(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    return take_room(bytes);
}

std::optional<PendingOp> Recorder::begin_op(OpRecord record, const OpSignature& signature,
                                            c10::ArrayRef<c10::IValue> arguments) {
    const std::scoped_lock lock(mutex_);
    const auto [site, phase] = sites_.place_op();  // Views have backward ops too.
    if (!signature.computes) {
        return std::nullopt;
    }
    record.name = signature.name;
    record.site = site;
    record.phase = phase;
    return PendingOp(std::move(record), signature, arguments, reader_);
}

void Recorder::end_op(PendingOp op, KernelChoice kernel, c10::ArrayRef<c10::IValue> results) {
    const std::scoped_lock lock(mutex_);
    op.read_outputs(kernel, results, reader_);
    step_.ops.push_back(std::move(op));
}

Symbol Recorder::enter_module(Symbol module) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    sites_.end_setup();
    if (!step_.ops_before_found_state) {
        step_.ops_before_found_state = static_cast<std::uint32_t>(step_.ops.size());
        for (const StateTensor& state : list_state_()) {
            step_.found_state.emplace_back(LayerKey{Symbol(state.name), state.role},
                                           reader_.read(state.tensor, kernels::Detail::hash_only));
        }
    }
    const int call = ++step_.module_calls[module];
    return call == 1 ? module : Symbol(module.text() + "#" + std::to_string(call));
}

void Recorder::add_layer(const LayerKey& key, const at::Tensor& tensor) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    read_layer(key, tensor);
}

void Recorder::add_gradients() {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    for (const StateTensor& state : list_state_()) {
        if (state.role == Role::parameter) {
            read_layer({Symbol(state.name), Role::gradient}, state.tensor.grad());
        }
    }
}

void Recorder::end_step() {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    for (const StateTensor& state : list_state_()) {
        read_layer({Symbol(state.name), state.role}, state.tensor);
    }
    write_step(false);
}

void Recorder::finish() {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    if (!step_.ops.empty() || !step_.layers.empty()) {
        write_step(true);
    }
    journal_.write(RunEnd{});
}

void Recorder::read_layer(const LayerKey& key, const at::Tensor& tensor) {
    if (!tensor.defined()) {
        return;
    }
    PendingLayer layer{.record = {.key = key,
                                  .ops_before = static_cast<std::uint32_t>(step_.ops.size()),
                                  .dtype = dtype_of(tensor.scalar_type())},
                       .reading = reader_.read(tensor, kernels::Detail::full)};
    if (layer.reading->operand.hash != Hash::unread &&
        (key.role == Role::loss ||
         (layer.record.dtype != DType::other && take_room(tensor.nbytes())))) {
        layer.snapshot = snapshot(tensor);
    }
    step_.layers.push_back(std::move(layer));
}

bool Recorder::take_room(std::size_t bytes) {
    if (tensors_.policy != TensorPolicy::automatic) {
        return tensors_.policy == TensorPolicy::all;
    }
    const bool is_due = std::popcount(static_cast<std::uint64_t>(index_)) <= 1;
    if (!is_due || journal_.tensor_bytes() + step_.snapshot_bytes + bytes > tensors_.budget) {
        return false;
    }
    step_.snapshot_bytes += bytes;
    return true;
}

void Recorder::write_step(bool is_tail) {
    reader_.finish_step();
    sites_.finish_step();
    PendingStep pending = std::exchange(step_, {});
    Step step{.index = index_++,
              .is_tail = is_tail,
              .ops_before_found_state = pending.ops_before_found_state.value_or(0)};
    for (PendingOp& op : pending.ops) {
        step.ops.push_back(std::move(op).finish());
    }
    for (const auto& [key, reading] : pending.found_state) {
        step.found_state.push_back({key, reading->operand});
    }
    for (PendingLayer& layer : pending.layers) {
        LayerRecord& record = step.layers.emplace_back(layer.record);
        record.operand = layer.reading->operand;
        record.summary = layer.reading->summary;
        if (layer.snapshot.defined() && record.key.role == Role::loss) {
            record.loss = layer.snapshot.item<double>();
        } else if (layer.snapshot.defined()) {
            record.tensor = to_stored(layer.snapshot);
        }
        layer.snapshot.reset();
    }
    journal_.write(step);
}

}  // namespace twinrun::probe

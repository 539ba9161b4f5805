#include "core/probe/recorder.h"

#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <bit>
#include <utility>

#include "core/probe/tensor_types.h"
#include "core/probe/untapped.h"
#include "core/trace/ranks.h"

namespace twinrun::probe {
namespace {

/// About 300 MB, and so a bound on memory whatever a program does between two steps.
constexpr std::size_t most_ops_in_a_step = 500'000;

template <class T>
std::vector<T> split_off(std::vector<T>& items, std::size_t kept) {
    std::vector<T> rest(std::make_move_iterator(items.begin() + static_cast<std::ptrdiff_t>(kept)),
                        std::make_move_iterator(items.end()));
    items.resize(kept);
    return rest;
}

void place(OpRecord& record, const Placement& placement) {
    record.site = placement.site;
    record.phase = placement.phase;
    record.on_side_thread = placement.on_side_thread;
}

}  // namespace

Recorder::Recorder(const ProbeSettings& settings, SiteTracker::SourceFinder find_source)
    : sites_(find_source),
      tensors_(settings.tensors),
      most_steps_(settings.steps),
      only_times_(settings.only_times) {}

void Recorder::open(const std::filesystem::path& journal, const RunInfo& info) {
    const std::scoped_lock lock(mutex_);
    info_ = info;
    journal_.emplace(journal).write(info);
}

bool Recorder::may_store(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    return take_room(bytes);
}

void Recorder::begin_op(PendingOp& op, const OpSignature& signature,
                        c10::ArrayRef<c10::IValue> arguments) {
    op.record.name = signature.name;
    place(op.record, sites_.place_op());
    const std::scoped_lock lock(mutex_);
    op.read_inputs(signature, arguments, reader_);
    if (!signature.is_collective) {  // What a receiver's buffer holds beforehand is not read.
        for (const FutureReading& input : op.inputs) {
            account_for(input, op.record.site);
        }
    }
}

void Recorder::end_op(PendingOp op, const OpSignature& signature,
                      c10::ArrayRef<c10::IValue> results, c10::ArrayRef<c10::IValue> written) {
    const std::scoped_lock lock(mutex_);
    op.read_outputs(signature, results, written, reader_);
    append(std::move(op));
}

void Recorder::append(PendingOp op) {
    std::vector<PendingOp>& stream = op.record.on_side_thread ? step_.side_ops : step_.ops;
    if (stream.size() < most_ops_in_a_step) {
        stream.push_back(std::move(op));
    } else {
        static const Symbol too_many("Past " + std::to_string(most_ops_in_a_step) +
                                     " ops in one step, only its layers were compared.");
        note(too_many);
    }
}

void Recorder::add_allocation(const at::Tensor& tensor) {
    const Placement placement = sites_.place_op();
    const std::scoped_lock lock(mutex_);
    reader_.add_allocation(tensor, placement);
}

void Recorder::account_for(const FutureReading& reading, const Site& reader) {
    if (reading->unwritten_since && !reading->unwritten_since->on_side_thread) {
        static const Symbol name(pseudo_ops::unwritten);
        PendingOp op{{.name = name}, {reading}, {reading}};
        place(op.record, *reading->unwritten_since);
        append(std::move(op));
    } else if (reading->was_filled_unseen && !reader.module.empty()) {
        static const Symbol unseen(
            "Some tensors were filled outside PyTorch's dispatcher; only what was computed from "
            "them was compared.");
        note(unseen);
    }
}

void Recorder::add_note(Symbol sentence) {
    const std::scoped_lock lock(mutex_);
    note(sentence);
}

void Recorder::note(Symbol sentence) {
    if (std::ranges::count(step_.notes, sentence) == 0) {
        step_.notes.push_back(sentence);
    }
}

Symbol Recorder::number_call(Symbol module, int most_calls) {
    const std::scoped_lock lock(mutex_);
    const int call = ++step_.calls[module];
    if (call > most_calls) {
        return {};
    }
    return call == 1 ? module : Symbol(module.text() + "#" + std::to_string(call));
}

void Recorder::add_layer(const LayerKey& key, const at::Tensor& tensor) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    read_layer(key, tensor);
}

void Recorder::find_state(std::span<const StateTensor> state) {
    if (only_times_) {
        return;
    }
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, role, tensor] : state) {
        const FutureReading reading = reader_.read(tensor, TensorReader::Use::input);
        account_for(reading, {});
        step_.found_state.emplace_back(
            FoundState{{name, role}, static_cast<std::uint32_t>(step_.ops.size())}, reading);
    }
}

void Recorder::add_gradients(std::span<const StateTensor> state) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, role, tensor] : state) {
        if (role == Role::parameter && tensor.is_leaf()) {
            read_layer({name, Role::gradient}, tensor.grad());
        }
    }
}

void Recorder::mark_possible_end(std::span<const StateTensor> state) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    const std::size_t layers = step_.layers.size();
    read_state(state);
    mark_ = {step_.ops.size(), layers, step_.found_state.size(), split_off(step_.layers, layers)};
}

void Recorder::cut_at_mark() {
    const std::scoped_lock lock(mutex_);
    if (!mark_) {
        return;
    }
    next_step_.ops = split_off(step_.ops, mark_->ops);
    next_step_.layers = split_off(step_.layers, mark_->layers);
    next_step_.found_state = split_off(step_.found_state, mark_->found_state);
    for (PendingLayer& layer : next_step_.layers) {
        layer.record.ops_before -= static_cast<std::uint32_t>(mark_->ops);
    }
    for (auto& [found, reading] : next_step_.found_state) {
        found.ops_before -= static_cast<std::uint32_t>(mark_->ops);
    }
    std::ranges::move(mark_->state, std::back_inserter(step_.layers));
    mark_.reset();
}

void Recorder::restart_count() {
    const std::scoped_lock lock(mutex_);
    counted_from_ = index_;
}

bool Recorder::end_step(std::span<const StateTensor> state, HostGenerators generators) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    mark_.reset();
    read_state(state);
    Step step = resolve(std::exchange(step_, std::exchange(next_step_, {})));
    step.python_generator = generators.python;
    step.numpy_generator = generators.numpy;
    if (only_times_) {
        step.layers = {time_step(state)};
    }
    write(std::move(step));
    if (index_ - counted_from_ == most_steps_) {
        write_end();
    }
    return !is_on_;
}

bool Recorder::has_ops() {
    const std::scoped_lock lock(mutex_);
    return !step_.ops.empty() || !step_.side_ops.empty();
}

c10::Device Recorder::device() {
    const std::scoped_lock lock(mutex_);
    return reader_.device();
}

void Recorder::finish() {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    if (is_on_) {
        // Also if it is empty, so that it is the twin of one that is not.
        Step tail = resolve(std::exchange(step_, {}));
        tail.is_tail = true;
        write(std::move(tail));
        write_end();
    }
}

void Recorder::read_layer(const LayerKey& key, const at::Tensor& tensor) {
    if (!tensor.defined() || only_times_) {
        return;
    }
    PendingLayer layer{.record = {.key = key, .dtype = dtype_of(tensor.scalar_type())},
                       .reading = reader_.read(tensor, TensorReader::Use::layer)};
    account_for(layer.reading, {});
    layer.record.ops_before = static_cast<std::uint32_t>(step_.ops.size());
    if (is_storable(tensor) && layer.reading->operand.hash != Hash::unread &&
        (key.role == Role::loss || take_room(tensor.nbytes()))) {
        layer.snapshot = snapshot(tensor);
    }
    step_.layers.push_back(std::move(layer));
}

void Recorder::read_state(std::span<const StateTensor> state) {
    for (const auto& [name, role, tensor] : state) {
        read_layer({name, role}, tensor);
    }
}

LayerRecord Recorder::time_step(std::span<const StateTensor> state) {
    if (!state.empty() && state.front().tensor.is_cuda()) {
        // Or it would time how fast kernels are queued.
        const c10::Device gpu = state.front().tensor.device();
        c10::impl::getDeviceGuardImpl(gpu.type())->getStream(gpu).synchronize();
    }
    const auto now = std::chrono::steady_clock::now();
    return {.key = {Symbol("seconds"), Role::loss},
            .loss = std::chrono::duration<double>(now - std::exchange(step_began_, now)).count()};
}

bool Recorder::take_room(std::size_t bytes) {
    if (tensors_.policy != TensorPolicy::automatic) {
        return tensors_.policy == TensorPolicy::all;
    }
    const bool is_due = std::popcount(static_cast<std::uint64_t>(index_)) <= 1;
    const std::size_t written = journal_ ? journal_->tensor_bytes() : 0;
    if (!is_due || written + step_.snapshot_bytes + bytes > tensors_.budget) {
        return false;
    }
    step_.snapshot_bytes += bytes;
    return true;
}

Step Recorder::resolve(PendingStep pending) {
    reader_.finish_step();
    sites_.finish_step();
    Step step{.index = index_++, .notes = std::move(pending.notes)};
    step.ops.reserve(pending.side_ops.size() + pending.ops.size());
    for (PendingOp& op : pending.side_ops) {
        step.ops.push_back(std::move(op).finish());
        // The rank is part of what they are sorted by.
        step.ops.back().rank = info_.ranks.empty() ? no_rank : info_.ranks.front();
    }
    std::ranges::stable_sort(step.ops, {}, task_of);
    const auto side_ops = static_cast<std::uint32_t>(step.ops.size());
    for (PendingOp& op : pending.ops) {
        step.ops.push_back(std::move(op).finish());
    }
    for (const auto& [found, reading] : pending.found_state) {
        step.found_state.push_back({found.key, side_ops + found.ops_before, reading->operand});
    }
    for (PendingLayer& layer : pending.layers) {
        LayerRecord& record = step.layers.emplace_back(layer.record);
        record.ops_before += side_ops;
        record.operand = layer.reading->operand;
        record.summary = layer.reading->summary ? *layer.reading->summary : Summary();
        if (layer.snapshot.defined() && record.key.role == Role::loss) {
            record.loss = layer.snapshot.item<double>();
        } else if (layer.snapshot.defined()) {
            record.tensor = to_stored(layer.snapshot);
        }
        layer.snapshot.reset();
    }
    return step;
}

void Recorder::write(Step step) {
    if (!info_.ranks.empty()) {
        put_on_rank(step, info_.ranks.front(), info_.world_size);
    }
    if (journal_) {
        journal_->write(step);
    }
}

void Recorder::write_end() {
    is_on_ = false;
    if (journal_) {
        journal_->write(RunEnd{});
    }
}

}  // namespace twinrun::probe

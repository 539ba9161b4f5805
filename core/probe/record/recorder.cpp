#include "core/probe/record/recorder.h"

#include <bit>
#include <utility>

#include "core/probe/read/devices.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/tap/untapped.h"
#include "core/trace/ranks.h"

namespace twinrun::probe {
namespace {

template <class T>
std::vector<T> split_off(std::vector<T>& items, std::size_t kept) {
    std::vector<T> rest(std::make_move_iterator(items.begin() + static_cast<std::ptrdiff_t>(kept)),
                        std::make_move_iterator(items.end()));
    items.resize(kept);
    return rest;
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
    return !capture_ && take_room(bytes);
}

void Recorder::begin_op(PendingOp& op, const OpSignature& signature,
                        c10::ArrayRef<c10::IValue> arguments, const Contest& contest) {
    op.record.name = signature.name;
    const Placement placement = sites_.place_op();
    placement.apply_to(op.record);
    op.turn = placement.turn;
    const std::scoped_lock lock(mutex_);
    op.read_inputs(signature, arguments, reader_);
    op.read_contest(contest, reader_);
    // What a receiver's buffer holds beforehand is not read, and a Triton kernel's outputs are
    // among its arguments.
    if (!signature.is_collective && !signature.is_triton_kernel) {
        for (const FutureReading& input : op.inputs) {
            account_for(input, op.turn);
        }
    }
}

void Recorder::end_op(PendingOp op, const OpSignature& signature,
                      c10::ArrayRef<c10::IValue> arguments, c10::ArrayRef<c10::IValue> results) {
    const std::scoped_lock lock(mutex_);
    op.read_outputs(signature, arguments, results, reader_);
    reader_.gpus().launch();
    if (capture_ && op.is_captured()) {
        op.record.on_side_thread = false;  // In a graph, the order of its ops is fixed.
        capture_->append(std::move(op));
    } else {
        step_.append(std::move(op));
    }
}

void Recorder::abandon_op() noexcept try {
    const std::scoped_lock lock(mutex_);
    reader_.gpus().launch();  // Before the op's inputs are freed.
} catch (const std::exception&) {
    return;  // The GPU has failed, and the op's own exception says how.
}

void Recorder::begin_capture() {
    const std::scoped_lock lock(mutex_);
    reader_.gpus().begin_capture();
    capture_.emplace();
}

void Recorder::end_capture(GraphId graph) {
    const std::scoped_lock lock(mutex_);
    if (capture_) {
        graphs_.insert_or_assign(graph,
                                 CapturedGraph(std::move(*capture_), reader_.gpus().end_capture()));
        capture_.reset();
    }
}

void Recorder::begin_replay(GraphId graph) {
    const std::scoped_lock lock(mutex_);
    reader_.gpus().launch();
    if (const auto known = graphs_.find(graph); known != graphs_.end()) {
        known->second.note_generators();
    }
}

void Recorder::end_replay(GraphId graph) {
    const bool is_part_of_an_op = Untapped::is_active();
    const std::scoped_lock lock(mutex_);
    reader_.gpus().forget_hashes();
    if (is_part_of_an_op) {
        return;
    }
    sites_.end_setup();
    if (const auto known = graphs_.find(graph); known != graphs_.end() && !capture_) {
        known->second.add_replay(step_, reader_.gpus());
    } else {
        static const Symbol unseen(
            "A CUDA graph was replayed whose ops were not seen; only what was computed from its "
            "results was compared.");
        target().note(unseen);
    }
}

void Recorder::forget_graph(GraphId graph) {
    const std::scoped_lock lock(mutex_);
    graphs_.erase(graph);
}

void Recorder::add_allocation(const at::Tensor& tensor) {
    const Placement placement = sites_.place_op();
    const std::scoped_lock lock(mutex_);
    reader_.add_allocation(tensor, placement);
    reader_.gpus().launch();
}

void Recorder::account_for(const FutureReading& reading, BackwardTurn turn) {
    if (reading) {
        (reading->is_captured ? target() : step_).account_for(reading, turn);
    }
}

void Recorder::add_note(Symbol sentence) {
    const std::scoped_lock lock(mutex_);
    step_.note(sentence);
}

Symbol Recorder::number_call(Symbol module, int most_calls) {
    const std::scoped_lock lock(mutex_);
    const int call = ++target().calls[module];
    if (call > most_calls) {
        return {};
    }
    return call == 1 ? module : Symbol(module.text() + "#" + std::to_string(call));
}

void Recorder::add_layer(const LayerKey& key, const at::Tensor& tensor) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    read_layer(key, tensor);
    reader_.gpus().launch_all_but_checks();
}

void Recorder::find_state(std::span<const StateTensor> state) {
    if (only_times_) {
        return;
    }
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, role, tensor] : state) {
        const FutureReading reading = reader_.read(tensor, {Use::found_state});
        account_for(reading, sites_.backward_turn());
        target().found_state.push_back(
            {{{name, role}, static_cast<std::uint32_t>(target().ops.size())}, reading});
    }
    reader_.gpus().launch();
}

void Recorder::add_gradients(std::span<const StateTensor> state) {
    const Unseen unseen;
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, role, tensor] : state) {
        if (role == Role::parameter && tensor.is_leaf()) {
            read_layer({name, Role::gradient}, tensor.grad());
        }
    }
    reader_.gpus().launch();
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
    for (PendingState& found : next_step_.found_state) {
        found.record.ops_before -= static_cast<std::uint32_t>(mark_->ops);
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
    PendingLayer layer{
        .record = {.key = key, .dtype = dtype_of(tensor.scalar_type())},
        .reading = reader_.read(tensor, {is_state(key.role) ? Use::state : Use::layer}),
        .turn = sites_.backward_turn()};
    account_for(layer.reading, layer.turn);
    layer.record.ops_before = static_cast<std::uint32_t>(target().ops.size());
    // A graph would have to keep a copy of each of its layers for good, and make it in each replay.
    if (is_storable(tensor) &&
        (key.role == Role::loss || (!capture_ && take_room(tensor.nbytes())))) {
        layer.values = reader_.download(tensor);
    }
    target().layers.push_back(std::move(layer));
}

void Recorder::read_state(std::span<const StateTensor> state) {
    for (const auto& [name, role, tensor] : state) {
        read_layer({name, role}, tensor);
    }
    reader_.gpus().launch();
}

LayerRecord Recorder::time_step(std::span<const StateTensor> state) {
    if (!state.empty()) {
        wait_for(state.front().tensor.device());  // Or it would time how fast kernels are queued.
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
    if (const Symbol copying = reader_.note_on_copying(); !copying.empty()) {
        pending.note(copying);
    }
    if (reader_.gpus().has_skipped_a_check()) {
        static const Symbol unchecked(
            "Some layers' outputs were compared as their last op left them, without what a kernel "
            "outside PyTorch's dispatcher may have written since.");
        pending.note(unchecked);
    }
    Step step = std::move(pending).finish(info_.ranks.empty() ? no_rank : info_.ranks.front());
    step.index = index_++;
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

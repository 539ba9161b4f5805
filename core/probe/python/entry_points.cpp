// The functions that python/twinrun/probe/native.py calls, holding Python's lock. An error ends the
// process. Tensors are passed as the addresses of their TensorImpls, and names as numbers.

#include <list>

#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/probe/portable/portable_op.h"
#include "core/probe/python/script_recording.h"
#include "core/probe/python/source_finder.h"

namespace twinrun::probe::python {
namespace {

using Word = std::uint64_t;

struct Process {
    ScriptRecording recording{ProbeSettings::of_this_process()};
    std::vector<Symbol> names{Symbol()};
};

Process& process() {
    static Process& only = *new Process;  // Never destroyed: threads may run ops while it exits.
    return only;
}

ScriptRecording& recording() {
    return process().recording;
}

Recorder& recorder() {
    return *recording().recorder();
}

/// Does not raise an exception, which the program might catch and then train unrecorded.
[[noreturn]] void exit_with_error(const char* reason) {
    static_cast<void>(std::fprintf(stderr, "twinrun: %s\n", reason));
    std::_Exit(2);
}

auto guarded(const auto& work) noexcept {
    try {
        return work();
    } catch (const c10::Error& error) {
        exit_with_error(error.what_without_backtrace());
    } catch (const std::exception& error) {
        exit_with_error(message_of(error));
    }
}

at::Tensor tensor_at(Word address) {
    using Pointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
    return at::Tensor(Pointer::reclaim_copy(std::bit_cast<c10::TensorImpl*>(address)));
}

std::vector<at::Tensor> tensors_at(const Word* addresses, std::size_t count) {
    return collect(std::span(addresses, count), tensor_at);
}

/// Each tensor takes three words: its name, its role and its address.
std::vector<StateTensor> state_at(const Word* words, std::size_t count) {
    std::vector<StateTensor> state;
    for (std::size_t at = 0; at < count; at += 3) {
        if (at::Tensor tensor = tensor_at(words[at + 2]); !tensor.is_meta()) {
            state.emplace_back(process().names.at(words[at]), static_cast<Role>(words[at + 1]),
                               std::move(tensor));
        }
    }
    return state;
}

/// As python/twinrun/probe/event_writer.py lays it out.
Event event_at(std::span<const Word> words) {
    const auto next = [&] { return std::exchange(words, words.subspan(1)).front(); };
    const auto name = [&] { return process().names.at(next()); };
    Event event{.kind = static_cast<EventKind>(next()), .subject = name(), .call = name()};
    event.site = {.source = name(), .caller = name()};
    event.generator_id = generator_id_at(next());
    event.given = static_cast<Hash>(next());
    event.result = static_cast<Hash>(next());
    for (Word left = next(); left > 0; --left) {
        event.values.push_back({name(), name(), std::bit_cast<double>(next())});
    }
    while (!words.empty()) {
        event.samples.push_back({static_cast<std::int64_t>(next()), static_cast<Hash>(next())});
    }
    return event;
}

}  // namespace

extern "C" {

/// `name_line` returns a line's name, times four, plus its owner.
void twinrun_start(Word (*name_line)(void* code, int line)) {
    guarded([&] {
        start_finding_sources([name_line](void* code, int line) {
            const Word answer = name_line(code, line);
            return NamedLine{static_cast<Owner>(answer % 4), process().names.at(answer / 4)};
        });
        process();
    });
}

/// Returns the name's number.
Word twinrun_add_name(const char* text) {
    return guarded([&] {
        process().names.emplace_back(text);
        return process().names.size() - 1;
    });
}

/// `settings` has a line for each name and for each value.
void twinrun_open(const char* settings, Rank rank, std::int32_t world_size,
                  std::int32_t ranks_on_node, bool is_child) {
    guarded([&] {
        RunInfo info{
            .world_size = world_size, .ranks_on_node = ranks_on_node, .has_read_outs = true};
        info.ranks.assign(rank == no_rank ? 0 : 1, rank);
        const std::vector<std::string> lines = split(settings, '\n');
        for (std::size_t line = 0; line + 1 < lines.size(); line += 2) {
            info.settings.push_back({lines[line], lines[line + 1]});
        }
        recording().open(std::move(info), is_child);
    });
}

void twinrun_enter(Word name, Scope scope) {
    guarded([&] { recording().enter(process().names.at(name), scope); });
}

void twinrun_leave(const Word* outputs, std::size_t count) {
    guarded([&] { recording().leave(tensors_at(outputs, count)); });
}

void twinrun_leave_with_one(Word output) {
    twinrun_leave(&output, 1);
}

void twinrun_add_loss(Word loss) {
    guarded([&] { recording().add_loss(tensor_at(loss)); });
}

void twinrun_add_batch(const Word* tensors, std::size_t count) {
    guarded([&] { recording().add_batch(tensors_at(tensors, count)); });
}

void twinrun_add_read_out(Word way, const Word* tensors, std::size_t count) {
    guarded([&] { recording().add_read_out(process().names.at(way), tensors_at(tensors, count)); });
}

void twinrun_add_inherited_file(Word path) {
    guarded([&] { recording().add_inherited_file(process().names.at(path)); });
}

void twinrun_add_event(const Word* event, std::size_t size, const Word* read,
                       std::size_t read_count, const Word* written, std::size_t written_count) {
    guarded([&] {
        recording().add_event(event_at({event, size}), tensors_at(read, read_count),
                              tensors_at(written, written_count));
    });
}

void twinrun_add_source_line(Word place, Word text) {
    guarded([&] {
        recording().add_source_line({process().names.at(place), process().names.at(text)});
    });
}

void twinrun_find_state(const Word* state, std::size_t count) {
    guarded([&] { record_found_state(recorder().step, state_at(state, count)); });
}

void twinrun_add_gradients(const Word* state, std::size_t count) {
    guarded([&] { record_gradients(recorder().step, state_at(state, count)); });
}

void twinrun_mark_possible_end(const Word* state, std::size_t count) {
    guarded([&] { recorder().mark_possible_end(state_at(state, count)); });
}

void twinrun_cut_at_mark() {
    guarded([] { recorder().cut_at_mark(); });
}

void twinrun_begin_training() {
    guarded([] { recording().begin_training(); });
}

void twinrun_train_on_this_thread() {
    guarded([] { recorder().step.sites.train_on_this_thread(); });
}

void twinrun_add_note(Word sentence) {
    guarded([&] { recorder().step.add_note(process().names.at(sentence)); });
}

/// Returns whether that was the last step wanted.
bool twinrun_end_step(const Word* state, std::size_t count, Hash python, Hash numpy) {
    return guarded([&] {
        const std::vector<StateTensor> tensors = state_at(state, count);
        return recording().end_step(tensors, {python, numpy});
    });
}

void twinrun_begin_compiled(const Word* inputs, std::size_t input_count, const Word* written,
                            std::size_t written_count) {
    guarded([&] {
        recording().begin_compiled(tensors_at(inputs, input_count),
                                   tensors_at(written, written_count));
    });
}

void twinrun_begin_triton_kernel(Word name, const Word* tensors, std::size_t count,
                                 const char* others) {
    guarded([&] {
        recording().begin_triton_kernel(process().names.at(name), tensors_at(tensors, count),
                                        others);
    });
}

void twinrun_end_opaque_op(const Word* outputs, std::size_t count, bool has_returned) {
    guarded([&] {
        ScriptRecording::end_opaque_op(has_returned ? std::optional(tensors_at(outputs, count))
                                                    : std::nullopt);
    });
}

/// Returns whether the graph is recorded. One that is captured inside an op is a part of that op.
bool twinrun_begin_capture() {
    if (RecordingPause::is_active()) {
        return false;
    }
    guarded([] { recorder().graphs.begin_capture(); });
    return true;
}

void twinrun_end_capture(GraphId graph) {
    guarded([&] { recorder().graphs.end_capture(graph); });
}

void twinrun_begin_replay(GraphId graph) {
    guarded([&] { recorder().graphs.begin_replay(graph); });
}

void twinrun_end_replay(GraphId graph) {
    guarded([&] { recorder().graphs.end_replay(graph); });
}

void twinrun_forget_graph(GraphId graph) {
    guarded([&] { recorder().graphs.forget(graph); });
}

/// Recording pauses while this thread compiles, since a cold cache runs other ops than a warm one,
/// and while PyTorch prepares a CUDA graph. The calls nest.
void twinrun_pause_recording(bool is_paused) {
    thread_local std::list<RecordingPause> pauses;
    if (is_paused) {
        pauses.emplace_back();
    } else if (!pauses.empty()) {
        pauses.pop_back();
    }
}

bool twinrun_changes_attention() {
    return recording().tap().changes_attention();
}

bool twinrun_is_portable() {
    return recording().tap().is_portable();
}

void twinrun_find_decompositions_with(portable::DecompositionFinder finder) {
    portable::find_decompositions_with(finder);
}

/// For a kernel that bypasses the dispatcher.
void twinrun_report_unportable(Word name) {
    guarded([&] { recording().tap().report_unportable(process().names.at(name)); });
}

void twinrun_tap_new_ops() {
    guarded([] { recording().tap().tap_new_ops(); });
}

/// Whether Python must report the open step's layers, and not only its losses and final state.
bool twinrun_wants_layers() {
    OpenStep& step = recorder().step;
    const std::scoped_lock lock(step.mutex);
    return step.plan.finds_state;
}

bool twinrun_has_ops() {
    OpenStep& step = recorder().step;
    const std::scoped_lock lock(step.mutex);
    return !step.pending.ops.empty() || !step.pending.side_ops.empty();
}

void twinrun_finish(const Word* state, std::size_t count) {
    guarded([&] { recorder().finish(state_at(state, count)); });
}

/// For a loader's worker or a forked child, whose ops are not recorded. It takes
/// no lock, since a thread of the parent may have held one at the fork.
void twinrun_disable() {
    guarded([] {
        recording().tap().disable();
        if (recording().recorder() != nullptr) {
            recorder().step.is_on = false;
        }
    });
}

void twinrun_report_unrecorded_process() {
    guarded([] { recording().report_unrecorded_process(); });
}
}

}  // namespace twinrun::probe::python

#include "core/probe/python/script_recording.h"

#include <c10/util/ScopeExit.h>

#include "core/base/collect.h"
#include "core/probe/python/interpreter.h"
#include "core/probe/python/source_finder.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/record/run_settings.h"
#include "core/trace/journal_names.h"

namespace twinrun::probe::python {
namespace {

constexpr int most_calls_without_grad = 4;

struct OpenScope {
    Position outer;
    LayerName layer;  ///< Empty if its outputs are not recorded.
};

thread_local std::vector<OpenScope> open_scopes;

/// The compiled graphs and Triton kernels that this thread is in. Null stands for an unrecorded
/// one.
thread_local std::vector<std::unique_ptr<OpScope>> open_opaque_ops;

}  // namespace

ScriptRecording::ScriptRecording(ProbeSettings settings)
    : settings_(std::move(settings)),
      recorder_(settings_.journal.empty() ? nullptr
                                          : std::make_unique<Recorder>(settings_, find_source)),
      tap_(settings_, recorder_.get(), find_source) {}

void ScriptRecording::open(RunInfo info, bool is_child) {
    std::filesystem::path journal;
    if (!info.ranks.empty()) {
        journal = claim_journal(settings_.journal, info.ranks.front());
    }
    if (journal.empty()) {
        journal = claim_spare_journal(settings_.journal, is_child ? Spare::child : Spare::other);
        spare_journal_ = info.ranks.empty() ? journal : "";
    }
    std::unique_lock lock(recorder_->step.mutex);
    const c10::Device device = recorder_->step.reader.device();
    lock.unlock();
    recorder_->open(journal, with_probe_settings(std::move(info), settings_, device));
}

void ScriptRecording::begin_training() {
    recorder_->restart_count();
    if (!spare_journal_.empty() && !claim_journal(settings_.journal, no_rank).empty()) {
        std::filesystem::rename(spare_journal_, settings_.journal);
    }
}

void ScriptRecording::report_unrecorded_process() const {
    claim_spare_journal(settings_.journal, Spare::unrecorded);
}

void ScriptRecording::enter(Symbol name, Scope scope) {
    Position& position = thread_position();
    LayerName layer;
    if (scope == Scope::layer) {
        layer = count_call(recorder_->step, {LayerName(name)});
    } else if (scope == Scope::layer_without_grad) {
        layer = count_call(recorder_->step, {LayerName({.name = name.text() + " (no grad)"})},
                           most_calls_without_grad);
    }
    recorder_->step.sites.end_setup();
    open_scopes.push_back({position, layer});
    position = {{name},
                scope == Scope::optimizer || (position.in_optimizer && scope != Scope::closure),
                current_backward_pass()};
}

void ScriptRecording::leave(std::span<const at::Tensor> outputs) {
    if (open_scopes.empty()) {
        return;
    }
    const auto [outer, layer] = open_scopes.back();
    open_scopes.pop_back();
    thread_position() = outer;
    for (std::size_t index = 0;
         !layer.empty() && !RecordingPause::is_active() && index < outputs.size(); ++index) {
        if (outputs[index].is_meta()) {
            continue;
        }
        const LayerName name = index == 0 ? layer : numbered(layer, 1, static_cast<int>(index));
        record_layer(recorder_->step, {name, Role::output}, outputs[index]);
        if (is_readable(outputs[index])) {
            watch_gradient(outputs[index],
                           [step = &recorder_->step, name](const at::Tensor& gradient) {
                               if (step->is_on) {
                                   record_layer(*step, {name, Role::output_gradient}, gradient);
                               }
                           });
        }
    }
}

void ScriptRecording::add_loss(const at::Tensor& loss) {
    static const LayerName name({.name = "loss"});
    if (loss.numel() != 1) {
        return;
    }
    recorder_->step.sites.end_setup();
    if (const LayerName call = count_call(recorder_->step, {name, Role::loss}); !call.empty()) {
        record_layer(recorder_->step, {call, Role::loss}, loss);
    }
}

void ScriptRecording::add_batch(const std::vector<at::Tensor>& tensors) {
    static const OpSignature signature = OpSignature::of_batch();
    if (records_values()) {
        const c10::IValue list(tensors);
        OpScope(recorder_->step, signature, {list}).finish({});
    }
}

void ScriptRecording::add_read_out(Symbol way, const std::vector<at::Tensor>& tensors) {
    if (records_values() && std::ranges::none_of(tensors, &at::Tensor::is_meta)) {
        const OpSignature signature = OpSignature::of_read_out(way.text());
        const c10::IValue list(tensors);
        OpScope(recorder_->step, signature, {list}).finish({});
    }
}

void ScriptRecording::add_inherited_file(Symbol path) {
    const std::scoped_lock lock(recorder_->step.mutex);
    recorder_->step.pending.inherited_files.push_back(path);
}

void ScriptRecording::add_event(Event event, std::span<const at::Tensor> read,
                                std::span<const at::Tensor> written) {
    OpenStep& step = recorder_->step;
    if (!step.is_on || (event.kind == EventKind::kernel && !step.has_ops)) {
        return;
    }
    const ProbesOwnOps own_ops;
    const std::scoped_lock lock(step.mutex);
    PendingEvent pending{std::move(event)};
    if (!step.capture && !(read.empty() && written.empty())) {
        // Read as outputs, since a hash kept from before the kernel ran would be out of date.
        const auto hash = [&](const at::Tensor& each) {
            return step.reader.read(each, {Use::output});
        };
        pending.read = collect(read, hash);
        pending.written = collect(written, hash);
        step.reader.gpus().launch();
    }
    step.pending.append(std::move(pending));
}

void ScriptRecording::add_source_line(SourceLine line) {
    if (!recorder_) {
        return;  // The line was named for a message.
    }
    const std::scoped_lock lock(recorder_->step.mutex);
    recorder_->step.pending.source_lines.push_back(line);
}

bool ScriptRecording::end_step(std::span<const StateTensor> state,
                               Recorder::HostGenerators generators) {
    std::unique_lock lock(recorder_->step.mutex);
    const bool uses_a_gpu = !recorder_->step.reader.device().is_cpu();
    lock.unlock();
    if (!uses_a_gpu) {
        return recorder_->end_step(state, generators);
    }
    // The wait for a GPU may take most of the step, during which loaders and checkpoints must go
    // on.
    static const Interpreter python;
    const auto resume =
        c10::make_scope_exit([thread = python.let_others_run()] { python.resume(thread); });
    return recorder_->end_step(state, generators);
}

void ScriptRecording::begin_compiled(const std::vector<at::Tensor>& inputs,
                                     const std::vector<at::Tensor>& written) {
    static const OpSignature signature = OpSignature::of_compiled_graph();
    static const Symbol note(
        "Each graph of torch.compile was compared as one op, without the ops and modules in it.");
    if (recorder_->step.has_ops) {
        recorder_->step.add_note(note);
    }
    begin_opaque_op(signature, {inputs, written});
}

void ScriptRecording::begin_triton_kernel(Symbol name, const std::vector<at::Tensor>& tensors,
                                          const std::string& others) {
    auto known = triton_kernels_.find(name);
    if (known == triton_kernels_.end()) {
        known = triton_kernels_.emplace(name, OpSignature::of_triton_kernel(name.text())).first;
    }
    begin_opaque_op(known->second, {tensors, others});
}

void ScriptRecording::begin_opaque_op(const OpSignature& signature,
                                      c10::ArrayRef<c10::IValue> arguments) {
    open_opaque_ops.push_back(
        records_ops() ? std::make_unique<OpScope>(recorder_->step, signature, arguments) : nullptr);
}

void ScriptRecording::end_opaque_op(const std::optional<std::vector<at::Tensor>>& outputs) {
    const std::unique_ptr<OpScope> op = std::move(open_opaque_ops.back());
    open_opaque_ops.pop_back();
    if (op && outputs) {
        op->finish({c10::IValue(*outputs)});
    }
}

}  // namespace twinrun::probe::python

#pragma once

#include "core/probe/record/recorder.h"
#include "core/probe/tap/op_scope.h"
#include "core/probe/tap/tap.h"

namespace twinrun::probe::python {

/// What a thread enters. python/twinrun/probe/native.py has the same list.
enum class Scope : std::uint8_t {
    layer,
    layer_without_grad,  ///< Counted separately, so validation does not rename training's layers.
    recomputation,
    optimizer,
    closure,  ///< A forward and backward that the optimizer calls.
    wrapper   ///< A module whose output is that of the model in it.
};

/// The recording of a Python process. The bootstrap calls it at each module, loss, batch and event.
class ScriptRecording {
public:
    explicit ScriptRecording(ProbeSettings settings);

    /// Null if only kernels are switched.
    [[nodiscard]] Recorder* recorder() const { return recorder_.get(); }
    Tap& tap() { return tap_; }

    /// Takes a rank's journal if `info` names one, and otherwise a spare one.
    void open(RunInfo info, bool is_child);

    /// Makes the open journal the run's own, unless another process has trained first.
    void begin_training();

    /// Lets the launcher know that a process trains which is not being recorded.
    void report_unrecorded_process() const;

    void enter(Symbol name, Scope scope);
    void leave(std::span<const at::Tensor> outputs);

    void add_loss(const at::Tensor& loss);
    void add_batch(const std::vector<at::Tensor>& tensors);

    /// The program is about to print or save these tensors, or to hand them to NumPy.
    void add_read_out(Symbol way, const std::vector<at::Tensor>& tensors);

    void add_inherited_file(Symbol path);

    /// The hashes of `read` and `written` become the event's `given` and `result`.
    void add_event(Event event, std::span<const at::Tensor> read,
                   std::span<const at::Tensor> written);
    void add_source_line(SourceLine line);

    /// Returns whether that was the last step wanted.
    bool end_step(std::span<const StateTensor> state, Recorder::HostGenerators generators);

    /// A compiled graph counts as one op, which may write to some of its inputs.
    void begin_compiled(const std::vector<at::Tensor>& inputs,
                        const std::vector<at::Tensor>& written);

    /// A Triton kernel's launch counts as one op. `others` stands for its arguments besides
    /// tensors.
    void begin_triton_kernel(Symbol name, const std::vector<at::Tensor>& tensors,
                             const std::string& others);

    /// Ends a compiled graph or a Triton kernel. `outputs` is empty if it raised an exception.
    static void end_opaque_op(const std::optional<std::vector<at::Tensor>>& outputs);

private:
    [[nodiscard]] bool records_values() const {
        return recorder_->step.finest_level && !RecordingPause::is_active();
    }
    [[nodiscard]] bool records_ops() const { return records_values() && recorder_->step.has_ops; }
    void begin_opaque_op(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments);

    ProbeSettings settings_;
    std::filesystem::path spare_journal_;
    std::unique_ptr<Recorder> recorder_;
    Tap tap_;
    std::unordered_map<Symbol, OpSignature> triton_kernels_;  ///< Used only under Python's lock.
};

}  // namespace twinrun::probe::python

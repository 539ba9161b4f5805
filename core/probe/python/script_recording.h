#pragma once

#include "core/probe/record/recorder.h"
#include "core/probe/tap/op_scope.h"
#include "core/probe/tap/tap.h"

namespace twinrun::probe::python {

/// What a thread enters. python/twinrun/native.py has the same list.
enum class Scope : std::uint8_t {
    layer,
    layer_without_grad,  ///< Numbered apart, so that a validation pass renames no training layer.
    recomputation,
    optimizer,
    closure,  ///< A forward and backward that the optimizer calls.
    wrapper   ///< A module whose output is that of the model in it.
};

/// The recording of a Python process. The bootstrap says what only Python knows, and when.
class ScriptRecording {
public:
    explicit ScriptRecording(ProbeSettings settings);

    /// Null if only kernels are switched.
    [[nodiscard]] Recorder* recorder() const { return recorder_.get(); }
    Tap& tap() { return tap_; }

    /// Takes a rank's journal if `info` names one, and otherwise a bystander's.
    void open(RunInfo info, bool is_child);

    /// Once the journal is open. It becomes the run's own, unless another process has trained.
    void begin_training();

    /// Lets the launcher know that a process trains which is not being recorded.
    void report_unrecorded_process() const;

    void enter(Symbol name, Scope scope);
    void leave(std::span<const at::Tensor> outputs);

    void add_loss(const at::Tensor& loss);
    void add_batch(const std::vector<at::Tensor>& tensors);

    /// A compiled graph counts as one op, which may write to some of its inputs.
    void begin_compiled(const std::vector<at::Tensor>& inputs,
                        const std::vector<at::Tensor>& written);

    /// So does a launch of a Triton kernel. `others` is a text that stands for its other arguments.
    void begin_triton_kernel(Symbol name, const std::vector<at::Tensor>& tensors,
                             const std::string& others);

    /// Ends either. There are no outputs if it has raised an exception.
    static void end_opaque_op(const std::optional<std::vector<at::Tensor>>& outputs);

private:
    void begin_opaque_op(const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments);

    ProbeSettings settings_;
    std::filesystem::path bystander_journal_;
    std::unique_ptr<Recorder> recorder_;
    Tap tap_;
    std::unordered_map<Symbol, OpSignature> triton_kernels_;  ///< Used only under Python's lock.
};

}  // namespace twinrun::probe::python

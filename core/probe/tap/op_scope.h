#pragma once

#include "core/probe/control/nudge.h"
#include "core/probe/record/open_step.h"
#include "core/probe/tap/recording_pause.h"

namespace twinrun::probe {

/// Records one op around its call. Ops that it runs on this thread are its parts: they are not
/// recorded, but which kernel ran, and what was drawn, may show only in them.
class OpScope : Immovable {
public:
    OpScope(OpenStep& step, const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
            const Contest& contest = {});
    ~OpScope();

    /// If this is not called, as when the op throws, nothing is recorded.
    void finish(c10::ArrayRef<c10::IValue> results);

    /// The op that this thread is in, or null.
    static PendingOp* current();

private:
    void keep(decltype(&KeptOp::keep_inputs) side, const std::vector<at::Tensor>& tensors);

    RecordingPause pause_;
    OpenStep* step_;
    const OpSignature* signature_;
    PendingOp op_;
    std::vector<c10::IValue> kept_arguments_;
    std::optional<Nudge> nudge_;  ///< Only in a control run.
    bool is_kept_ = false;
    bool is_finished_ = false;
};

Hash state_of(at::Generator generator);

/// Covers the CPU's generator and that device's.
Hash state_of_default_generators(c10::Device device);

GeneratorId id_of(const at::Generator& generator);

/// Takes the address of a generator's implementation. 0 stands for none, and stays 0.
GeneratorId generator_id_at(std::uint64_t address);

/// Notes in the current op's record which generator a call draws from, if it does: many ops that
/// can draw, such as attention without dropout, do not.
class DrawWatch {
public:
    explicit DrawWatch(c10::ArrayRef<c10::IValue> arguments);
    void finish();

private:
    at::Generator generator_;
    Hash before_ = Hash::absent;
};

}  // namespace twinrun::probe

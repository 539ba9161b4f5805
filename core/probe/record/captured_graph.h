#pragma once

#include "core/probe/record/pending_step.h"

namespace twinrun::probe {

/// What was recorded while a CUDA graph was captured. None of it has run then. But the probe's own
/// kernels were captured too, so each replay takes all of these fingerprints anew.
class CapturedGraph {
public:
    CapturedGraph(PendingStep captured, std::shared_ptr<GpuReads> reads)
        : captured_(std::move(captured)), reads_(std::move(reads)) {}

    /// Right before the graph is launched.
    void note_generators();

    /// Right after it: adds the ops and layers of that replay to the step.
    void add_replay(PendingStep& step, GpuReader& reader);

private:
    PendingStep captured_;
    std::shared_ptr<GpuReads> reads_;
    std::unordered_map<GeneratorId, Hash> states_before_;
};

}  // namespace twinrun::probe

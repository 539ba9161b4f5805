#pragma once

#include "core/probe/record/open_step.h"

namespace twinrun::probe {

/// Tells a program's CUDA graphs apart, for as long as each lives.
enum class GraphId : std::uint64_t {};

/// Records CUDA graphs. A capture runs nothing, but the probe's own kernels are captured along with
/// the program's, so each replay takes the fingerprints of all captured ops anew.
class GraphRecorder {
public:
    explicit GraphRecorder(OpenStep& step) : step_(&step) {}

    /// Between these two, what runs on a capturing stream belongs to the graph and not to the step.
    void begin_capture();
    void end_capture(GraphId graph);

    /// Call these around the graph's launch. What was captured in it becomes part of the step.
    void begin_replay(GraphId graph);
    void end_replay(GraphId graph);

    void forget(GraphId graph);

private:
    struct Graph {
        PendingStep captured;
        std::shared_ptr<GpuReads> reads;
        std::unordered_map<GeneratorId, Hash> states_before_replay;
    };

    void add_replay(Graph& graph);

    OpenStep* step_;
    std::unordered_map<GraphId, Graph> graphs_;  ///< Guarded by the step's lock.
};

}  // namespace twinrun::probe

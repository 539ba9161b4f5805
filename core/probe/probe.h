#pragma once

// The probe as a LibTorch program sees it. It is passive: unless asked to switch kernels, it seeds
// nothing, sets no flag and changes no bit of the result. Without a Recording, the functions here
// only run what they are given.

#include <memory>
#include <source_location>
#include <string_view>

#include "core/plan/probe_settings.h"
#include "core/probe/state.h"
#include "core/trace/run.h"

namespace twinrun::probe {

/// Switches kernels and records every op of the process while it lives. One at a time.
class Recording {
public:
    /// Does what `twinrun run -- PROGRAM` asks of it, and nothing if the program was started by
    /// hand.
    explicit Recording(c10::Device device = c10::kCPU);

    /// The probe adds the machine, PyTorch's flags and its own settings to `info`.
    Recording(const ProbeSettings& settings, RunInfo info, c10::Device device);
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    /// Marks the run as complete. Without it, the journal reads as broken off.
    void finish();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

/// The lister is kept until the next call, or until the recording ends.
void watch_state(StateLister lister);

/// Gives the ops in `body` a module name and this source line, without making it a layer.
void section(std::string_view name, const std::function<void()>& body,
             std::source_location where = std::source_location::current());

/// Runs `forward` as the module `name`, and records its output and that output's gradient.
at::Tensor layer(std::string_view name, const std::function<at::Tensor()>& forward,
                 std::source_location where = std::source_location::current());

/// Records a scalar. Name the one that is trained on first.
void loss(std::string_view name, const at::Tensor& value);

/// Ends a step that has no optimizer. After the last step that `--steps` asks for, the process
/// exits.
void end_step();

/// Records the gradients, runs `update` as the optimizer phase, and ends the step.
void optimizer_step(const std::function<void()>& update,
                    std::source_location where = std::source_location::current());

/// Follows one CUDA graph, which a recording otherwise refuses. Keep it as long as the graph.
class Graph {
public:
    Graph() = default;
    ~Graph();
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;

    /// `capture` begins the graph's capture, runs its work and ends the capture.
    void capture(const std::function<void()>& capture);

    /// `replay` launches the graph. If a step ended during the capture, one ends now.
    void replay(const std::function<void()>& replay) const;

private:
    bool ends_step_ = false;
};

}  // namespace twinrun::probe

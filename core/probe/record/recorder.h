#pragma once

#include <chrono>

#include "core/probe/record/graph_recorder.h"
#include "core/probe/record/layer_recording.h"
#include "core/trace/journal_writer.h"

namespace twinrun::probe {

/// Ends each step, appends it to the journal, and opens the next one as the plan says. Ops, layers
/// and graphs are added to `step` by OpScope, layer_recording.h and `graphs`.
class Recorder {
public:
    explicit Recorder(const ProbeSettings& settings,
                      SiteTracker::SourceFinder find_source = nullptr);

    /// Call this before the first step ends. Until then, a script may change its flags or its rank.
    void open(const std::filesystem::path& journal, const RunInfo& info);

    /// Marks a point that may later turn out to be the step's end, and reads `state` for that case.
    void mark_possible_end(std::span<const StateTensor> state);

    /// Moves what has been recorded since that mark to the next step.
    void cut_at_mark();

    /// Makes `--steps` count from the current step.
    void restart_count();

    struct HostGenerators {
        Hash python;
        Hash numpy;
    };

    /// Returns whether that was the last step wanted. If so, call `finish` at once.
    bool end_step(std::span<const StateTensor> state, HostGenerators generators = {});

    /// Writes the ops after the last step, the state as the program leaves it, and that the run is
    /// complete.
    void finish(std::span<const StateTensor> state);

    RecordingPlan plan;
    OpenStep step;
    GraphRecorder graphs{step};

private:
    double seconds_since_last_step(std::span<const StateTensor> state);
    Step close_step(bool is_tail);
    [[nodiscard]] bool has_made_its_steps() const {
        return most_steps_ > 0 && index_ - counted_from_ == most_steps_;
    }
    void write(const auto& record);

    std::int64_t most_steps_;
    std::filesystem::path base_journal_;  ///< A rank's own journal is named after this.
    StepIndex index_ = 0;
    StepIndex counted_from_ = 0;
    std::chrono::steady_clock::time_point step_began_ = std::chrono::steady_clock::now();
    std::optional<JournalWriter> journal_;
    RunInfo info_;
    PendingStep next_step_;
};

}  // namespace twinrun::probe

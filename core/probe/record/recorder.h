#pragma once

#include <chrono>
#include <mutex>
#include <span>

#include "core/plan/probe_settings.h"
#include "core/probe/record/captured_graph.h"
#include "core/probe/state.h"
#include "core/trace/journal_writer.h"

namespace twinrun::probe {

/// Tells a program's CUDA graphs apart, for as long as each lives.
enum class GraphId : std::uint64_t {};

/// Gathers a step's ops and layers, from any thread, and appends it to the journal when it ends.
///
/// Nothing under its lock may wait for Python's, which a thread that waits here may hold. Dropping
/// a tensor's last reference but Python's does, so callers keep theirs until the call has returned.
class Recorder {
public:
    explicit Recorder(const ProbeSettings& settings,
                      SiteTracker::SourceFinder find_source = nullptr);

    /// Before the first step ends. Until then, a script may still change its flags or its rank.
    void open(const std::filesystem::path& journal, const RunInfo& info);

    /// False once the run is finished or given up, and ops are to be left alone.
    [[nodiscard]] bool is_on() const { return is_on_; }

    /// Takes no lock, so a forked child may call it.
    void give_up() { is_on_ = false; }

    SiteTracker& sites() { return sites_; }

    /// Whether this step stores its tensors and has room for that many bytes, which it then takes.
    bool may_store(std::size_t bytes);

    // For OpScope.
    void begin_op(PendingOp& op, const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                  const Contest& contest);
    void end_op(PendingOp op, const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
                c10::ArrayRef<c10::IValue> results);
    void abandon_op() noexcept;

    /// Between these two, what runs on a capturing stream belongs to the graph and not to the step.
    void begin_capture();
    void end_capture(GraphId graph);

    /// Around the launch of a graph. What was captured in it becomes part of the step.
    void begin_replay(GraphId graph);
    void end_replay(GraphId graph);

    void forget_graph(GraphId graph);

    void add_allocation(const at::Tensor& tensor);

    /// Returns the layer's name: the module's, with its call number from the second call on. Empty
    /// past `most_calls` in a step: a loop over a data set would make a layer of each turn.
    Symbol number_call(Symbol module, int most_calls);

    void add_layer(const LayerKey& key, const at::Tensor& tensor);

    /// Before this step's ops use it.
    void find_state(std::span<const StateTensor> state);

    /// Of those that are parameters, before the optimizer can change them.
    void add_gradients(std::span<const StateTensor> state);

    void add_note(Symbol sentence);

    /// Whether the step ends here may show only later. `state` is read now, for that case.
    void mark_possible_end(std::span<const StateTensor> state);

    /// Moves what has come since that mark to the next step.
    void cut_at_mark();

    /// `--steps` is to count from here.
    void restart_count();

    struct HostGenerators {
        Hash python;
        Hash numpy;
    };

    /// Returns whether that was the last step wanted, and the run is now finished.
    bool end_step(std::span<const StateTensor> state, HostGenerators generators = {});

    [[nodiscard]] bool has_ops();

    /// The first GPU or other accelerator that an op has used, or else the CPU.
    [[nodiscard]] c10::Device device();

    /// Writes the ops after the last step, and that the run is complete.
    void finish();

private:
    struct Mark {
        std::size_t ops = 0;
        std::size_t layers = 0;
        std::size_t found_state = 0;
        std::vector<PendingLayer> state;
    };

    /// The graph that is being captured, or else the step.
    PendingStep& target() { return capture_ ? *capture_ : step_; }
    void account_for(const FutureReading& reading, BackwardTurn turn);
    void read_layer(const LayerKey& key, const at::Tensor& tensor);
    void read_state(std::span<const StateTensor> state);
    [[nodiscard]] LayerRecord time_step(std::span<const StateTensor> state);
    bool take_room(std::size_t bytes);
    Step resolve(PendingStep pending);
    void write(Step step);
    void write_end();

    std::atomic<bool> is_on_ = true;
    SiteTracker sites_;
    std::mutex mutex_;
    TensorSettings tensors_;
    std::int64_t most_steps_;
    bool only_times_;
    std::chrono::steady_clock::time_point step_began_ = std::chrono::steady_clock::now();
    std::optional<JournalWriter> journal_;
    RunInfo info_;
    TensorReader reader_;
    StepIndex index_ = 0;
    StepIndex counted_from_ = 0;
    PendingStep step_;
    PendingStep next_step_;
    std::optional<Mark> mark_;
    std::optional<PendingStep> capture_;
    std::unordered_map<GraphId, CapturedGraph> graphs_;
};

}  // namespace twinrun::probe

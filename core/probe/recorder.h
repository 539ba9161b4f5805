#pragma once

#include <mutex>

#include "core/plan/probe_settings.h"
#include "core/probe/pending_op.h"
#include "core/probe/sites.h"
#include "core/probe/state.h"
#include "core/trace/journal_writer.h"

namespace twinrun::probe {

/// Gathers a step's ops and layers, from any thread, and appends it to the journal when it ends.
class Recorder {
public:
    Recorder(const ProbeSettings& settings, const RunInfo& info);

    void watch_state(StateLister lister);

    /// Whether this step stores its tensors and has room for that many bytes, which it then takes.
    bool may_store(std::size_t bytes);

    /// Fills in the rest of the record. Empty for an op that computes nothing.
    std::optional<PendingOp> begin_op(OpRecord record, const OpSignature& signature,
                                      c10::ArrayRef<c10::IValue> arguments);
    void end_op(PendingOp op, KernelChoice kernel, c10::ArrayRef<c10::IValue> results);

    /// Returns the layer's name: the module's, and its call number from the second call on.
    Symbol enter_module(Symbol module);

    void add_layer(const LayerKey& key, const at::Tensor& tensor);

    /// Before the optimizer can change them.
    void add_gradients();

    void end_step();

    /// Writes the ops after the last step, and that the run is complete.
    void finish();

private:
    struct PendingLayer {
        LayerRecord record;
        FutureReading reading;
        at::Tensor snapshot;  ///< Undefined unless it is to be stored.
    };
    struct PendingStep {
        std::vector<PendingOp> ops;
        std::vector<PendingLayer> layers;
        std::vector<std::pair<LayerKey, FutureReading>> found_state;
        std::optional<std::uint32_t> ops_before_found_state;
        std::unordered_map<Symbol, int> module_calls;
        std::size_t snapshot_bytes = 0;
    };

    void read_layer(const LayerKey& key, const at::Tensor& tensor);
    bool take_room(std::size_t bytes);
    void write_step(bool is_tail);

    std::mutex mutex_;
    TensorSettings tensors_;
    JournalWriter journal_;
    TensorReader reader_;
    SiteTracker sites_;
    StateLister list_state_ = [] { return std::vector<StateTensor>(); };
    StepIndex index_ = 0;
    PendingStep step_;
};

}  // namespace twinrun::probe

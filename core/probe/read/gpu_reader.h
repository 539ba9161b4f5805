#pragma once

// Takes fingerprints on a GPU, which is never asked for an answer in mid-step. One launch after an
// op reads its tensors, and an op that overwrites an input takes another before it. The results
// stay on the device until the step ends. In a CUDA graph, the launches are captured with the
// program's, and the same readings are filled in for each replay.
//
// An output is read in full once. On each later use of the same view, the GPU compares a sample,
// and reads the rest only if that has changed. From the second step on, the outputs that are layers
// are known, and are sketched in that same pass.
//
// To save a launch, the check of a layer's sample waits for the next op's launch. That needs one
// stream, and a tensor that was still alive at that launch in earlier steps. One that is freed
// sooner after all keeps the hash of its last op's output, and the report says so.

#include <unordered_set>

#include "core/probe/read/buffer_table.h"
#include "core/probe/read/gpu_reads.h"
#include "core/probe/read/reading.h"

namespace twinrun::probe {

/// One replay of a CUDA graph, as the reads that were captured in it saw it.
struct GraphReplay {
    std::shared_ptr<const GpuReads> reads;
    GpuReads::Fetched fetched;

    /// Fills the graph's readings in with this replay's values. After GpuReader::finish_step.
    void deliver() const { reads->deliver(fetched); }
};

/// The half of TensorReader that deals with GPUs. It reads each tensor in full once. On later uses
/// the GPU checks a sample, and reads the rest only if that has changed.
class GpuReader {
public:
    void read(const kernels::Executor& executor, const at::Tensor& tensor, BufferState& buffer,
              ReadRequest request, const std::shared_ptr<Reading>& reading);

    /// Takes a sample of new memory, to tell later whether a kernel outside any op has filled it.
    void sample_allocation(const kernels::Executor& executor, const at::Tensor& tensor,
                           BufferState::Allocation& allocation);

    /// Returns the step's reads or, if the stream is being captured, the graph's.
    GpuReads& reads_on(const kernels::Executor& executor);

    /// Returns the reads that this reading belongs to.
    GpuReads& reads_of(const Reading& reading) {
        return reading.is_captured ? *of_graph_ : of_step_;
    }

    void launch();

    /// A layer that was sketched as an op's output needs only its sample checked, and that check
    /// can wait for the next op's launch.
    void launch_all_but_checks();

    /// Whether every requested read has been launched.
    [[nodiscard]] bool is_idle() const { return unread_.empty(); }
    [[nodiscard]] bool has_yet_to_read(const at::Tensor& tensor) const;

    void begin_capture();
    std::shared_ptr<GpuReads> end_capture();

    /// Call this right after the graph has been launched.
    GraphReplay fetch_replay(const std::shared_ptr<GpuReads>& reads);

    /// Call this when a graph has run, since it may have written anywhere.
    void forget_hashes() { ++epoch_; }

    void set_sketches_layers(bool sketches_layers) { sketches_layers_ = sketches_layers; }

    /// Whether some layer reused the hash of its op's output without its sample being checked.
    [[nodiscard]] bool has_skipped_a_check() const { return has_skipped_a_check_; }

    /// Waits once for each stream that was used.
    void finish_step();

private:
    struct WaitingCheck {
        /// Weak, because autograd decides by a storage's owners whether it can add in place.
        c10::weak_intrusive_ptr<c10::StorageImpl> storage;
        const void* memory;
        kernels::Executor executor;
        GpuReads::Queue::Request request;
        std::uint64_t producer;
        /// Empty if the layer was read at once. The entry then only finds out whether the check
        /// could have waited.
        GpuReads::TakeFingerprint take;
    };

    [[nodiscard]] bool lets_checks_wait(std::uint64_t producer) const;

    /// Queues the delayed checks. If it is too late for one, or `skips_all`, the earlier hash is
    /// used.
    void queue_waiting_checks(bool skips_all);
    void check_allocation(const kernels::Executor& executor, const at::Tensor& tensor,
                          const BufferState::Allocation& allocation,
                          const std::shared_ptr<Reading>& reading);
    void wait_later_for(const std::vector<kernels::Executor>& streams);

    GpuReads of_step_{false};
    std::shared_ptr<GpuReads> of_graph_;
    std::vector<kernels::Executor> streams_to_wait_for_;
    /// The GPU is still copying into these, so they live until their streams are waited for.
    std::vector<GpuReads::Fetched> of_replays_;
    std::vector<WaitingCheck> waiting_checks_;
    std::vector<const c10::StorageImpl*> unread_;
    std::uint64_t epoch_ = 0;
    /// The ops (by `ReadRequest::producer`) whose outputs turned out to be layers. Their later
    /// outputs are sketched along with the hash, which saves a second reading.
    std::unordered_set<std::uint64_t> makers_of_layers_;
    /// Those of them whose outputs were freed before the next launch.
    std::unordered_set<std::uint64_t> makers_of_brief_layers_;
    bool sketches_layers_ = true;
    bool has_skipped_a_check_ = false;
};

}  // namespace twinrun::probe

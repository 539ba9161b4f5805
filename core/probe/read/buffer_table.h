#pragma once

#include <c10/core/Storage.h>

#include <unordered_map>
#include <vector>

#include "core/probe/record/sites.h"
#include "kernels/fingerprint/cuda/fingerprint_queue.h"

namespace twinrun::probe {

/// What the probe knows of one storage.
struct BufferState {
    struct KnownHash {
        std::uint64_t view;    ///< A digest of where the elements lie.
        std::uint64_t sample;  ///< A hash of a few elements, to notice writes outside any op.
        std::uint64_t hash;
        std::uint64_t largest_magnitude;
    };
    struct GpuHash {
        std::uint64_t place;  ///< A digest of where the elements lie, and of the stream.
        kernels::cuda::FingerprintQueue::Ticket ticket;
        std::uint64_t producer;
    };
    /// Filled in when the GPU's readings arrive.
    struct GpuSample {
        std::uint64_t hash = 0;
        bool has_changed = false;
    };
    struct Allocation {
        Placement placement;
        std::int64_t unwritten_bytes;
        bool is_partly_written = false;  ///< If set, a changed sample may be an op's doing.
        // A hash of the memory's first bytes, as the allocator handed it out.
        std::uint64_t cpu_sample = 0;
        std::shared_ptr<GpuSample> gpu_sample;
    };

    void forget_hashes() {
        hashes.clear();
        gpu_hashes.clear();
    }

    BufferId id{};
    bool has_been_named = false;    ///< Some recorded operand has had this id.
    bool is_written_later = false;  ///< A collective or a copy writes it after its op returns.
    bool is_in_a_graph = false;     ///< Every replay uses its id, so that is never reused.
    bool holds_state = false;       ///< It was read as a weight or the like at this step's end.
    bool holds_constants = false;   ///< In a control run: it was computed from integers alone.
    // The hashes that were taken in this step, since the last write.
    std::vector<KnownHash> hashes;
    std::vector<GpuHash> gpu_hashes;
    /// For host memory: the stream that has been copying into it in this step.
    std::optional<kernels::Executor> arrives_on;
    /// For host memory that a GPU's kernels work on, as with a paged optimizer: that GPU.
    std::optional<c10::Device> lent_to;
    std::optional<Allocation> unwritten;
};

/// Numbers the storages that a run uses, without keeping their memory alive.
class BufferTable {
public:
    BufferState& operator[](const c10::Storage& storage);

    void forget_hashes();

    /// Forgets all hashes but those of the state on the CPU, and frees the ids of storages that are
    /// gone. Call it between steps.
    void recycle();

private:
    struct Entry {
        /// Also keeps the address from being given to another storage.
        c10::weak_intrusive_ptr<c10::StorageImpl> storage;
        BufferState state;
    };

    std::unordered_map<const c10::StorageImpl*, Entry> entries_;
    std::uint32_t ids_made_ = 0;
    std::vector<BufferId> free_ids_;
    /// These become free one step later, since an op that has read them may end up in the next
    /// step.
    std::vector<BufferId> resting_ids_;
};

}  // namespace twinrun::probe

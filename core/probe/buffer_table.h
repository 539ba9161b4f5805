#pragma once

#include <c10/core/Storage.h>

#include <unordered_map>
#include <vector>

#include "core/probe/sites.h"

namespace twinrun::probe {

/// What the probe knows of one storage.
struct BufferState {
    struct KnownHash {
        std::uint64_t view;    ///< A digest of where the elements lie.
        std::uint64_t sample;  ///< Of a few of them, to notice writes that were no op.
        std::uint64_t hash;
    };
    struct Allocation {
        Placement placement;
        std::int64_t unwritten_bytes;
        /// Of its bytes as it was handed out. Empty on a GPU, and once an op has written to it.
        std::optional<std::uint64_t> sample;
    };

    BufferId id{};
    bool has_been_named = false;     ///< In an operand.
    bool is_written_unseen = false;  ///< By a collective, at some time after its op.
    std::vector<KnownHash> hashes;   ///< Since the last write, within this step.
    std::optional<Allocation> unwritten;
};

/// Numbers the storages that a run uses, without keeping their memory alive.
class BufferTable {
public:
    BufferState& operator[](const c10::Storage& storage);

    /// Forgets all hashes, and frees the ids of storages that are gone. Call it between steps.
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
    /// Free from the step after the next, since an op that has read them may be recorded in that.
    std::vector<BufferId> resting_ids_;
};

}  // namespace twinrun::probe

#include "core/probe/read/buffer_table.h"

#include <algorithm>

namespace twinrun::probe {

BufferState& BufferTable::operator[](const c10::Storage& storage) {
    const c10::StorageImpl* const address = storage.unsafeGetStorageImpl();
    if (const auto known = entries_.find(address); known != entries_.end()) {
        return known->second.state;
    }
    if (free_ids_.empty()) {
        free_ids_.push_back(static_cast<BufferId>(++ids_made_));
    }
    const BufferId id = free_ids_.back();
    free_ids_.pop_back();
    return entries_.emplace(address, Entry{storage.getWeakStorageImpl(), {id}}).first->second.state;
}

void BufferTable::forget_hashes() {
    for (auto& [address, entry] : entries_) {
        entry.state.forget_hashes();
    }
}

void BufferTable::recycle() {
    free_ids_.insert(free_ids_.end(), resting_ids_.begin(), resting_ids_.end());
    resting_ids_.clear();
    for (auto entry = entries_.begin(); entry != entries_.end();) {
        BufferState& state = entry->second.state;
        if (entry->second.storage.expired()) {
            if (!state.is_in_a_graph) {
                resting_ids_.push_back(state.id);
            }
            entry = entries_.erase(entry);
        } else {
            if (!std::exchange(state.holds_state, false)) {
                state.hashes.clear();
            }
            state.gpu_hashes.clear();
            state.arrives_on.reset();
            ++entry;
        }
    }
    // The map's order follows addresses, and a recording should not.
    std::ranges::sort(free_ids_, std::greater());
}

}  // namespace twinrun::probe

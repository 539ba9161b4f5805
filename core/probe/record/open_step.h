#pragma once

#include <mutex>

#include "core/plan/recording_plan.h"
#include "core/probe/record/pending_step.h"

namespace twinrun::probe {

/// The step that is being recorded, to which any thread may add.
///
/// Nothing under its lock may wait for Python's, which a thread that waits here may hold. Dropping
/// a tensor's last reference but Python's does, so callers keep theirs until the lock is released.
struct OpenStep {
    /// False once the run is finished, and in a forked child. Ops are then left alone.
    std::atomic<bool> is_on = true;
    SiteTracker sites;

    std::mutex mutex;  ///< Guards the members below.
    StepPlan plan;
    TensorReader reader;
    PendingStep pending;
    std::optional<PendingStep> capture;  ///< Of the CUDA graph that is being captured, if one is.

    // These take the lock.

    void add_allocation(const at::Tensor& tensor) {
        const Placement placement = sites.place_op();
        const std::scoped_lock lock(mutex);
        reader.add_allocation(tensor, placement);
        reader.gpus().launch();
    }

    void add_note(Symbol sentence) {
        const std::scoped_lock lock(mutex);
        pending.note(sentence);
    }

    // These need the lock to be held.

    PendingStep& capture_or_step() { return capture ? *capture : pending; }

    void note_if_unwritten(const FutureReading& reading, BackwardTurn turn) {
        if (reading) {
            (reading->is_captured ? capture_or_step() : pending).note_if_unwritten(reading, turn);
        }
    }

    /// Takes room for a tensor to be stored in full, and returns whether the plan had that much. A
    /// graph gets none: it would keep a copy of each tensor for good, and make it in each replay.
    bool take_room(std::size_t bytes) {
        const bool has_room = !capture && plan.tensor_bytes > 0 && bytes <= plan.tensor_bytes;
        plan.tensor_bytes -= has_room ? bytes : 0;
        return has_room;
    }
};

}  // namespace twinrun::probe

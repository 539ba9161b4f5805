#pragma once

#include <mutex>

#include "core/plan/recording_plan.h"
#include "core/probe/record/kept_op.h"
#include "core/probe/record/pending_step.h"

namespace twinrun::probe {

/// The step that is being recorded, to which any thread may add.
///
/// To avoid a deadlock, code that holds `mutex` must never wait for Python's lock. Dropping the
/// last C++ reference to a Python tensor does wait, so callers keep theirs until they unlock.
struct OpenStep {
    /// False once the run is finished, and in a forked child. Ops are then left alone.
    std::atomic<bool> is_on = true;
    SiteTracker sites;
    std::optional<Level> finest_level;  ///< Of all steps.
    std::atomic<bool> has_ops = false;  ///< A copy of `plan`'s answer that needs no lock.

    std::mutex mutex;  ///< Guards the members below.
    StepPlan plan;
    TensorReader reader;
    PendingStep pending;
    std::optional<PendingStep> capture;  ///< Of the CUDA graph that is being captured, if one is.
    std::optional<KeptOp> kept_op;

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

    void follow(const StepPlan& next) {
        plan = next;
        kept_op = plan.kept_op ? std::optional(KeptOp(*plan.kept_op)) : std::nullopt;
        record_at_least(plan.level);
        reader.gpus().set_sketches_layers(!plan.is_brief);
        if (!plan.is_brief) {
            reader.forget_hashes();
        }
    }

    /// Raises the level for the rest of the step, whose records may be moved to a later step that
    /// needs them. Anything that this step does not need is dropped at its end.
    void record_at_least(std::optional<Level> level) {
        plan.level = std::max(plan.level, level);
        plan.finds_state |= plan.has(Level::layers);
        has_ops = plan.has(Level::ops);
        reader.set_sees_writes(has_ops);
    }

    /// A graph's reads are repeated in every replay, so they are always those of a full step.
    [[nodiscard]] bool is_brief() const { return plan.is_brief && !capture; }

    PendingStep& capture_or_step() { return capture ? *capture : pending; }

    void note_if_unwritten(const FutureReading& reading, BackwardTurn turn) {
        if (reading) {
            (reading->is_captured ? capture_or_step() : pending).note_if_unwritten(reading, turn);
        }
    }

    /// Takes `bytes` from the budget for full tensors, and returns whether there was enough. Always
    /// false in a graph's capture, since the graph would make the copy again in each replay.
    bool take_room(std::size_t bytes) {
        const bool is_reserved = kept_op && kept_op->is_still_to_come();
        const bool has_room =
            !capture && !is_reserved && plan.tensor_bytes > 0 && bytes <= plan.tensor_bytes;
        plan.tensor_bytes -= has_room ? bytes : 0;
        return has_room;
    }

    /// For tensors that the launcher has already fitted into the budget.
    void use_up_room(std::size_t bytes) { plan.tensor_bytes -= std::min(bytes, plan.tensor_bytes); }
};

}  // namespace twinrun::probe

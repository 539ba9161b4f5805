#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "core/probe/tap/autograd.h"
#include "core/probe/tap/backward_order.h"
#include "core/trace/step.h"

namespace twinrun::probe {

/// Where this thread is in the program, as its scopes have said.
struct Position {
    Site site;
    bool in_optimizer = false;
    /// Set if the module was called during a backward pass, as checkpointing does.
    int backward_pass = no_backward_pass;
};

Position& thread_position();

struct Placement {
    Site site;
    Phase phase = Phase::setup;
    bool on_side_thread = false;
    BackwardTurn turn;

    void apply_to(OpRecord& record) const {
        record.site = site;
        record.phase = phase;
        record.on_side_thread = on_side_thread;
    }
};

/// Gives each op its site and phase.
class SiteTracker {
public:
    /// Fills in a site's source and caller, for a program whose scopes do not.
    using SourceFinder = void (*)(Site& site);

    explicit SiteTracker(SourceFinder find_source) : find_source_(find_source) {}

    /// Places the op that this thread is about to run. It may wait for Python's lock, so the caller
    /// must hold no other lock.
    Placement place_op();

    /// Says where in the backward pass this thread is, for a gradient that it is about to read.
    BackwardTurn backward_turn();

    /// A view is not recorded, but its backward op, if it has one, needs the view's site.
    void place_view();

    /// Until this is called, the thread that made this object counts as the one that trains.
    void train_on_this_thread() { training_thread_ = std::this_thread::get_id(); }

    /// Whether this thread is neither the one that trains nor autograd's.
    [[nodiscard]] bool is_on_side_thread() const;

    void end_setup() { in_setup_ = false; }
    void finish_step();

private:
    struct ForwardOp {
        Site site;
        std::uint32_t number = BackwardTurn::no_forward_op;
    };

    ForwardOp forward_of_running_node();

    SourceFinder find_source_;
    std::atomic<std::thread::id> training_thread_ = std::this_thread::get_id();
    std::atomic<bool> in_setup_ = true;
    std::mutex mutex_;
    /// This step's forward ops, each under the autograd node that it made.
    std::map<NodeId, ForwardOp> forward_ops_;
};

}  // namespace twinrun::probe

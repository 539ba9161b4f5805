#include "core/probe/record/sites.h"

#include <utility>

namespace twinrun::probe {
namespace {

/// The newest node of this thread's that has been given a site.
NodeId& placed_node() {
    thread_local NodeId node{newest_node().thread, ~std::uint64_t{0}};
    return node;
}

}  // namespace

Position& thread_position() {
    thread_local Position position;
    return position;
}

bool SiteTracker::is_on_side_thread() const {
    return current_backward_pass() == no_backward_pass &&
           std::this_thread::get_id() != training_thread_;
}

SiteTracker::ForwardOp SiteTracker::forward_of_running_node() {
    const auto node = running_node();
    if (!node) {
        return {};
    }
    const std::scoped_lock lock(mutex_);
    auto forward = forward_ops_.find(*node);
    if (forward == forward_ops_.end()) {
        // An in-place op on a view makes two nodes.
        forward = forward_ops_.find({node->thread, node->number - 1});
    }
    return forward == forward_ops_.end() ? ForwardOp{} : forward->second;
}

BackwardTurn SiteTracker::backward_turn() {
    return current_backward_pass() == no_backward_pass
               ? BackwardTurn{}
               : BackwardTurn{std::this_thread::get_id(), forward_of_running_node().number};
}

Placement SiteTracker::place_op() {
    if (is_on_side_thread()) {
        return {.phase = Phase::forward, .on_side_thread = true};
    }
    const int pass = current_backward_pass();
    const Position& position = thread_position();
    Placement placement{position.site, in_setup_ ? Phase::setup : Phase::forward};
    const bool is_in_a_forward = pass == no_backward_pass || pass == position.backward_pass;
    if (pass != no_backward_pass) {
        const ForwardOp forward = forward_of_running_node();
        placement.phase = Phase::backward;
        placement.turn = {std::this_thread::get_id(), forward.number};
        placement.site = is_in_a_forward ? position.site : forward.site;
    } else if (position.in_optimizer) {
        placement.phase = Phase::optimizer;
    }
    // Other backward ops never take Python's lock: beside a busy thread, that makes backward crawl.
    if (find_source_ != nullptr && (is_in_a_forward || is_recomputing_in_python())) {
        placement.site = {placement.site.module};
        find_source_(placement.site);
    }
    // Autograd has just numbered this op's node. An op without one sees the previous op's number,
    // so an existing entry is kept.
    if (const NodeId newest = newest_node(); std::exchange(placed_node(), newest) != newest) {
        const std::scoped_lock lock(mutex_);
        // A node that is made during a backward pass belongs where the node that makes it does.
        const auto number = pass == no_backward_pass
                                ? static_cast<std::uint32_t>(forward_ops_.size())
                                : placement.turn.forward_op;
        forward_ops_.try_emplace(newest, placement.site, number);
    }
    return placement;
}

void SiteTracker::place_view() {
    if (placed_node() != newest_node()) {
        place_op();
    }
}

void SiteTracker::finish_step() {
    end_setup();
    const std::scoped_lock lock(mutex_);
    forward_ops_.clear();
}

}  // namespace twinrun::probe

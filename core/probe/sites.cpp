#include "core/probe/sites.h"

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

Site SiteTracker::site_of_running_node() {
    const auto node = running_node();
    if (!node) {
        return {};
    }
    const std::scoped_lock lock(mutex_);
    auto forward = forward_sites_.find(*node);
    if (forward == forward_sites_.end()) {
        // An in-place op on a view makes two nodes.
        forward = forward_sites_.find({node->thread, node->number - 1});
    }
    return forward == forward_sites_.end() ? Site{} : forward->second;
}

Placement SiteTracker::place_op() {
    if (is_on_side_thread()) {
        return {.phase = Phase::forward, .on_side_thread = true};
    }
    const int pass = current_backward_pass();
    const Position& position = thread_position();
    Placement placement{position.site, in_setup_ ? Phase::setup : Phase::forward};
    if (pass != no_backward_pass) {
        placement.phase = Phase::backward;
    } else if (position.in_optimizer) {
        placement.phase = Phase::optimizer;
    }

    const bool is_in_a_forward = pass == no_backward_pass || pass == position.backward_pass;
    if (!is_in_a_forward) {
        placement.site = site_of_running_node();
    }
    // Other backward ops never take Python's lock: beside a busy thread, that makes backward crawl.
    if (find_source_ != nullptr && (is_in_a_forward || is_recomputing_in_python())) {
        placement.site = {placement.site.module};
        find_source_(placement.site);
    }
    // Autograd has just numbered this op's node. An op without one sees the previous op's number,
    // so the first claim stands.
    if (const NodeId newest = newest_node();
        std::exchange(placed_node(), newest) != newest) {
        const std::scoped_lock lock(mutex_);
        forward_sites_.try_emplace(newest, placement.site);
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
    forward_sites_.clear();
}

}  // namespace twinrun::probe

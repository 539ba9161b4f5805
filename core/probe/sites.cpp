#include "core/probe/sites.h"

#include <utility>

namespace twinrun::probe {
namespace {

/// The newest node that has been given a site.
std::uint64_t& placed_node() {
    thread_local std::uint64_t number = -1;
    return number;
}

}  // namespace

Position& thread_position() {
    thread_local Position position;
    return position;
}

Placement SiteTracker::place_op() {
    const int pass = current_backward_pass();
    const Position& position = thread_position();
    Placement placement{position.site, in_setup_ ? Phase::setup : Phase::forward};
    if (pass != no_backward_pass) {
        placement.phase = Phase::backward;
    } else if (std::this_thread::get_id() != training_thread_) {
        return {.phase = Phase::forward, .on_side_thread = true};
    } else if (position.in_optimizer) {
        placement.phase = Phase::optimizer;
    }

    if (pass == no_backward_pass || pass == position.backward_pass) {
        if (find_source_ != nullptr) {
            find_source_(placement.site);
        }
    } else {
        // Never Python's lock here: beside a busy thread, waiting for it makes backward crawl.
        const auto node = current_node_number();
        const std::scoped_lock lock(mutex_);
        auto forward = node ? forward_sites_.find(*node) : forward_sites_.end();
        if (node && forward == forward_sites_.end()) {
            forward = forward_sites_.find(*node - 1);  // An in-place op on a view makes two nodes.
        }
        placement.site = forward == forward_sites_.end() ? Site{} : forward->second;
    }
    // Autograd has just numbered this op's node. An op without one sees the previous op's number,
    // so the first claim stands.
    if (const std::uint64_t newest = newest_node_number();
        std::exchange(placed_node(), newest) != newest) {
        const std::scoped_lock lock(mutex_);
        forward_sites_.try_emplace(newest, placement.site);
    }
    return placement;
}

void SiteTracker::place_view() {
    if (placed_node() != newest_node_number()) {
        place_op();
    }
}

void SiteTracker::finish_step() {
    end_setup();
    const std::scoped_lock lock(mutex_);
    forward_sites_.clear();
}

}  // namespace twinrun::probe

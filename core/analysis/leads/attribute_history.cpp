#include "core/analysis/leads/attribute_history.h"

namespace twinrun {
namespace {

// The subjects of the events.
constexpr const char* of_modules = "modules";
constexpr const char* of_other_objects = "objects";
constexpr const char* of_variables = "variables";

}  // namespace

void AttributeHistory::add(std::size_t run, const Event& event) {
    const Key key{event.rank, event.subject.text()};
    auto& [a, b] = of_this_step_[key];
    (run == 0 ? a : b) = event;
    if (!a || !b || !lost_[key].empty()) {
        return;
    }
    for (const ValuePair& pair : EventPair{&*a, &*b}.differing_values()) {
        if (pair.in_both()) {
            lost_[key].push_back(pair.shown());
        }
    }
}

std::vector<ValueDifference> AttributeHistory::lost_in(Rank rank, const char* group) const {
    const auto found = lost_.find({rank, group});
    return found == lost_.end() ? std::vector<ValueDifference>() : found->second;
}

std::vector<ValueDifference> AttributeHistory::lost_attributes(Rank rank) const {
    std::vector<ValueDifference> lost = lost_in(rank, of_modules);
    std::ranges::move(lost_in(rank, of_other_objects), std::back_inserter(lost));
    return lost;
}

std::vector<ValueDifference> AttributeHistory::lost_variables(Rank rank) const {
    return lost_in(rank, of_variables);
}

}  // namespace twinrun

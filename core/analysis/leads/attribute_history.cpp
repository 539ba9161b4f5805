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
    const auto& [whole_run, first] = at_the_start_.try_emplace(key, run, event).first->second;
    auto& [a, b] = of_this_step_[key];
    (run == 0 ? a : b) = event;
    if (!a || !b || !lost_[key].empty()) {
        return;
    }
    for (const ValuePair& pair : EventPair{&*a, &*b}.differing_values()) {
        if (!pair.in_both()) {
            continue;
        }
        // A program's options differ too when it resumes. State is what training has changed.
        const EventValue& now = whole_run == 0 ? *pair.a : *pair.b;
        const EventValue* const began_as = find_value(first, now.name.text());
        if (key.second == of_modules || began_as == nullptr || text_of(*began_as) != text_of(now)) {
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

#pragma once

#include "core/analysis/events/event_history.h"

namespace twinrun {

/// Finds the plain attributes and variables that a resumed run has lost. A run reports all of them
/// after it has loaded a file, and after each checkpoint those that may be state.
class AttributeHistory {
public:
    void add(std::size_t run, const Event& event);
    void end_step() { of_this_step_.clear(); }

    /// Those that differed at the first checkpoint at which any of them did.
    /// Attributes of modules and samplers come first.
    [[nodiscard]] std::vector<ValueDifference> lost_attributes(Rank rank) const;
    [[nodiscard]] std::vector<ValueDifference> lost_variables(Rank rank) const;

private:
    using Key = std::pair<Rank, std::string>;

    [[nodiscard]] std::vector<ValueDifference> lost_in(Rank rank, const char* group) const;

    std::map<Key, std::array<std::optional<Event>, 2>> of_this_step_;
    std::map<Key, std::vector<ValueDifference>> lost_;
};

}  // namespace twinrun

#pragma once

#include "core/analysis/events/event_history.h"

namespace twinrun {

/// Finds the plain attributes and variables that a resumed run has lost. Each run reports them as
/// its first step begins, and again after each checkpoint.
class AttributeHistory {
public:
    void add(std::size_t run, const Event& event);
    void end_step() { of_this_step_.clear(); }

    /// Those that differed at the first point at which both runs reported them, and did not agree.
    /// Attributes of modules and samplers come first.
    [[nodiscard]] std::vector<ValueDifference> lost_attributes(Rank rank) const;
    [[nodiscard]] std::vector<ValueDifference> lost_variables(Rank rank) const;

private:
    using Key = std::pair<Rank, std::string>;

    [[nodiscard]] std::vector<ValueDifference> lost_in(Rank rank, const char* group) const;

    std::map<Key, std::array<std::optional<Event>, 2>> of_this_step_;
    /// The run that began at an earlier step, and its first report.
    std::map<Key, std::pair<std::size_t, Event>> at_the_start_;
    std::map<Key, std::vector<ValueDifference>> lost_;
};

}  // namespace twinrun

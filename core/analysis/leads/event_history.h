#pragma once

#include <map>
#include <unordered_map>

#include "core/analysis/leads/lead.h"

namespace twinrun {

/// The latest event of one kind and subject in each run. One side is null if that run has none.
struct EventPair {
    const Event* a = nullptr;
    const Event* b = nullptr;

    [[nodiscard]] bool in_both() const { return a != nullptr && b != nullptr; }

    /// Those that differ, or that only one run has.
    [[nodiscard]] std::vector<ValueDifference> differences() const;

    /// A lead to this line, with the differences. It is run B's line if the runs have two.
    [[nodiscard]] Lead lead(Reason reason) const;
};

Lead lead_to(const Site& site, Reason reason, Symbol call = {});

/// As it is shown. Empty if the event has no such value.
std::string value_of(const Event& event, std::string_view name);

/// For state that has no short value to show.
std::string in_hexadecimal(Hash hash);

/// What both runs have done outside ops so far, in memory that does not grow with the steps.
class EventHistory {
public:
    void add(std::size_t run, const Event& event);
    void add_source_lines(const Step& step);
    void end_step();

    [[nodiscard]] EventPair latest(EventKind kind, Rank rank, Symbol subject = {}) const;

    /// A pair for each subject, the most recent first.
    [[nodiscard]] std::vector<EventPair> all(EventKind kind, Rank rank) const;

    /// The launches inside the last compiled graph, in order.
    [[nodiscard]] std::vector<EventPair> launches(Rank rank) const;

    /// The program's counters, from the last step in which both runs reported them.
    [[nodiscard]] std::vector<ValueDifference> counters_used_at(Symbol line, Rank rank) const;

private:
    struct Entry {
        std::array<std::optional<Event>, 2> events;
        std::uint64_t serial = 0;

        [[nodiscard]] EventPair pair() const;
    };
    using Subjects = std::unordered_map<Symbol, Entry>;

    std::map<std::pair<EventKind, Rank>, Subjects> entries_;
    std::uint64_t next_serial_ = 0;
    std::map<Rank, std::array<std::vector<Event>, 2>> launches_;
    std::map<Rank, std::vector<ValueDifference>> counters_;
    std::unordered_map<Symbol, Symbol> source_lines_;
};

}  // namespace twinrun

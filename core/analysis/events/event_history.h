#pragma once

#include <map>
#include <unordered_map>

#include "core/analysis/events/event_values.h"
#include "core/analysis/finding.h"

namespace twinrun {

/// One value of each run. A side is null if that run has none.
struct ValuePair {
    const EventValue* a = nullptr;
    const EventValue* b = nullptr;

    [[nodiscard]] bool in_both() const { return a != nullptr && b != nullptr; }
    [[nodiscard]] const EventValue& either() const { return a != nullptr ? *a : *b; }
    [[nodiscard]] ValueDifference shown() const;
};

bool are_learning_rates(const std::vector<ValuePair>& settings);

/// The latest event of one kind and subject in each run. A side is null if that run has none.
struct EventPair {
    const Event* a = nullptr;
    const Event* b = nullptr;

    [[nodiscard]] bool in_both() const { return a != nullptr && b != nullptr; }
    [[nodiscard]] const Event& either() const { return b != nullptr ? *b : *a; }

    /// Includes those that only one run has.
    [[nodiscard]] std::vector<ValuePair> differing_values() const;
    [[nodiscard]] bool differs() const { return !differing_values().empty(); }

    /// Evidence that names the event's line and those values, or all that differ. If each run has
    /// its own line, it names run B's.
    [[nodiscard]] Evidence lead(Symptom symptom, const std::vector<ValuePair>& values) const;
    [[nodiscard]] Evidence lead(Symptom symptom) const { return lead(symptom, differing_values()); }
};

Evidence lead_to(const Site& site, Symptom symptom, Symbol call = {});

/// For state that has no short value to show.
std::string in_hexadecimal(Hash hash);

/// What both runs have done outside ops so far, in memory that does not grow with the steps.
class EventHistory {
public:
    void add(std::size_t run, const Event& event);
    void end_step();

    [[nodiscard]] EventPair latest(EventKind kind, Rank rank, Symbol subject = {}) const;

    /// A pair for each subject, the most recent first.
    [[nodiscard]] std::vector<EventPair> all(EventKind kind, Rank rank) const;

    /// The launches inside the last compiled graph, in order.
    [[nodiscard]] std::vector<EventPair> launches(Rank rank) const;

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
};

}  // namespace twinrun

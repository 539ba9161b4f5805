#include "core/analysis/events/event_history.h"

#include <span>
#include <sstream>

#include "core/base/collect.h"

namespace twinrun {

std::string in_hexadecimal(Hash hash) {
    std::ostringstream text;
    text << std::hex << static_cast<std::uint32_t>(hash);
    return text.str();
}

Evidence lead_to(const Site& site, Symptom symptom, Symbol call) {
    return {.symptom = symptom,
            .call = call.text(),
            .line = site.users_line().text(),
            .source = site.caller.empty() ? "" : site.source.text()};
}

ValueDifference ValuePair::shown() const {
    return {either().name.text(), a != nullptr ? text_of(*a) : "none",
            b != nullptr ? text_of(*b) : "none"};
}

bool are_learning_rates(const std::vector<ValuePair>& settings) {
    return std::ranges::all_of(settings, [](const ValuePair& setting) {
        return use_of(setting.either()) == SettingUse::learning_rate;
    });
}

std::vector<ValuePair> EventPair::differing_values() const {
    std::vector<ValuePair> found;
    for (const Event* event : {a, b}) {
        for (const EventValue& value :
             event != nullptr ? std::span(event->values) : std::span<const EventValue>()) {
            const ValuePair pair{a != nullptr ? find_value(*a, value.name.text()) : nullptr,
                                 b != nullptr ? find_value(*b, value.name.text()) : nullptr};
            if (&pair.either() == &value &&
                (!pair.in_both() || text_of(*pair.a) != text_of(*pair.b))) {
                found.push_back(pair);
            }
        }
    }
    return found;
}

Evidence EventPair::lead(Symptom symptom, const std::vector<ValuePair>& values) const {
    Evidence lead = lead_to(either().site, symptom, either().call);
    lead.values = collect(values, &ValuePair::shown);
    if (!in_both()) {
        lead.only_in = a != nullptr ? Side::a : Side::b;
    }
    return lead;
}

EventPair EventHistory::Entry::pair() const {
    const auto& [a, b] = events;
    return {a ? &*a : nullptr, b ? &*b : nullptr};
}

void EventHistory::add(std::size_t run, const Event& event) {
    if (event.kind == EventKind::kernel) {
        std::vector<Event>& launches = launches_[event.rank][run];
        if (!launches.empty() && launches.back().ops_before != event.ops_before) {
            launches.clear();
        }
        launches.push_back(event);
        return;
    }
    Entry& entry = entries_[{event.kind, event.rank}][event.subject];
    entry.events[run] = event;
    entry.serial = next_serial_++;
}

void EventHistory::end_step() {
    launches_.clear();
}

EventPair EventHistory::latest(EventKind kind, Rank rank, Symbol subject) const {
    const auto subjects = entries_.find({kind, rank});
    return subjects != entries_.end() && subjects->second.contains(subject)
               ? subjects->second.at(subject).pair()
               : EventPair();
}

std::vector<EventPair> EventHistory::all(EventKind kind, Rank rank) const {
    const auto subjects = entries_.find({kind, rank});
    if (subjects == entries_.end()) {
        return {};
    }
    auto entries = collect(subjects->second, [](const auto& each) { return &each.second; });
    std::ranges::sort(entries, std::greater(), &Entry::serial);
    return collect(entries, &Entry::pair);
}

std::vector<EventPair> EventHistory::launches(Rank rank) const {
    std::vector<EventPair> pairs;
    if (const auto found = launches_.find(rank); found != launches_.end()) {
        const auto& [a, b] = found->second;
        for (std::size_t index = 0; index < std::min(a.size(), b.size()); ++index) {
            pairs.push_back({&a[index], &b[index]});
        }
    }
    return pairs;
}

}  // namespace twinrun

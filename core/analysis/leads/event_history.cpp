#include "core/analysis/leads/event_history.h"

#include <cctype>
#include <cmath>
#include <span>
#include <sstream>

#include "core/base/collect.h"
#include "core/base/text.h"

namespace twinrun {
namespace {

std::string text_of(const EventValue& value) {
    if (!value.text.empty()) {
        return value.text.text();
    }
    const bool is_whole =
        std::abs(value.number) <= 0x1p53 && std::trunc(value.number) == value.number;
    return is_whole ? std::to_string(static_cast<std::int64_t>(value.number))
                    : format_number(value.number);
}

bool has_identifier(std::string line, const std::string& name) {
    std::ranges::replace_if(
        line, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, ' ');
    return std::ranges::count(split(line, ' '), name) > 0;
}

}  // namespace

std::string value_of(const Event& event, std::string_view name) {
    const auto found = std::ranges::find(event.values, name,
                                         [](const EventValue& each) { return each.name.text(); });
    return found == event.values.end() ? "" : text_of(*found);
}

std::string in_hexadecimal(Hash hash) {
    std::ostringstream text;
    text << std::hex << static_cast<std::uint32_t>(hash);
    return text.str();
}

Lead lead_to(const Site& site, Reason reason, Symbol call) {
    return {.reason = reason,
            .call = call.text(),
            .line = site.users_line().text(),
            .source = site.caller.empty() ? "" : site.source.text()};
}

std::vector<ValueDifference> EventPair::differences() const {
    std::vector<ValueDifference> found;
    const auto value_in = [](const Event* event, const std::string& name) {
        const std::string value = event == nullptr ? "" : value_of(*event, name);
        return value.empty() ? "none" : value;
    };
    for (const Event* event : {a, b}) {
        for (const EventValue& value :
             event != nullptr ? std::span(event->values) : std::span<const EventValue>()) {
            const std::string& name = value.name.text();
            const ValueDifference pair{name, value_in(a, name), value_in(b, name)};
            if (pair.a != pair.b && std::ranges::count(found, pair) == 0) {
                found.push_back(pair);
            }
        }
    }
    return found;
}

Lead EventPair::lead(Reason reason) const {
    const Event& event = b != nullptr ? *b : *a;
    Lead lead = lead_to(event.site, reason, event.call);
    lead.values = differences();
    if (!in_both()) {
        lead.run = a != nullptr ? Side::a : Side::b;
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
    if (event.kind == EventKind::counters && entry.pair().in_both()) {
        counters_[event.rank] = entry.pair().differences();
    }
}

void EventHistory::add_source_lines(const Step& step) {
    for (const auto& [place, text] : step.source_lines) {
        source_lines_.emplace(place, text);
    }
}

void EventHistory::end_step() {
    launches_.clear();
    // Counters are not reported in every step, so those of different steps are no twins.
    std::erase_if(entries_,
                  [](const auto& entry) { return entry.first.first == EventKind::counters; });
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

std::vector<ValueDifference> EventHistory::counters_used_at(Symbol line, Rank rank) const {
    if (!counters_.contains(rank) || !source_lines_.contains(line)) {
        return {};
    }
    std::vector<ValueDifference> used = counters_.at(rank);
    std::erase_if(used, [&](const ValueDifference& counter) {
        return counter.a == "none" || counter.b == "none" ||
               !has_identifier(source_lines_.at(line).text(), counter.name);
    });
    return used;
}

}  // namespace twinrun

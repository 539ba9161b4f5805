#include "core/analysis/leads/generator_history.h"

#include "core/base/collect.h"

namespace twinrun {
namespace {

/// The module whose `seed` reaches the generator. Empty if it is an object of the program's.
std::string global_name(const std::string& subject) {
    const GeneratorOwner owner = owner_of_generator(subject);
    if (owner == GeneratorOwner::program) {
        return "";
    }
    return owner == GeneratorOwner::torch ? "torch" : subject;
}

/// Finds a line that draws in only one run. If the runs have no drawing line in common, they are
/// different programs, and no line is the extra one.
std::optional<Evidence> extra_draw_among(const std::vector<Site>& a, const std::vector<Site>& b) {
    for (const std::size_t run : {1, 0}) {
        const auto is_shared = [&](const Site& line) {
            return std::ranges::count(run == 0 ? b : a, line) > 0;
        };
        const std::vector<Site>& lines = run == 0 ? a : b;
        const auto extra = std::ranges::find_if_not(lines, is_shared);
        if (extra != lines.end() && std::ranges::any_of(lines, is_shared)) {
            Evidence lead = lead_to(*extra, Symptom::extra_draw);
            lead.only_in = side_of(run);
            return lead;
        }
    }
    return std::nullopt;
}

/// A run that has seeded more often, and last at another line, has undone its earlier seed.
Evidence other_seeding(const EventPair& seedings, std::int64_t more_in_a) {
    if (!seedings.in_both()) {
        return seedings.lead(Symptom::seeded_in_one);
    }
    if (more_in_a == 0 || seedings.a->site == seedings.b->site) {
        return seedings.lead(Symptom::other_seed);
    }
    Evidence lead = (more_in_a > 0 ? EventPair{.a = seedings.a} : EventPair{.b = seedings.b})
                        .lead(Symptom::seeded_in_one);
    lead.values = collect(seedings.differing_values(), &ValuePair::shown);
    return lead;
}

}  // namespace

void GeneratorHistory::add_seeds(const Event& event) {
    constexpr std::size_t most = 8;
    const auto add = [this](const Seed& seed) {
        if (seeds_.size() < most && std::ranges::count(seeds_, seed) == 0) {
            seeds_.push_back(seed);
        }
    };
    const std::string line = event.site.users_line().text();
    const std::string& subject = event.subject.text();
    if (event.kind == EventKind::launch) {
        for (const EventValue& seed : event.values) {
            add({.module = seed.name.text(), .line = seed.text.text(), .launched_at = line});
        }
        return;
    }
    const bool is_in_a_worker = !subject.empty() && event.generator_id != GeneratorId{};
    if (event.kind != EventKind::seeding || !has_seed(event) || line.empty() || is_in_a_worker) {
        return;
    }
    if (owner_of_generator(subject) == GeneratorOwner::module ||
        (subject.empty() && event.given == Hash::absent)) {
        add({global_name(subject), line});
    } else if (event.site.caller.empty()) {  // A library's own generator is no seed of the user's.
        const char* const on_host =
            event.call.text() == "random.Random" ? "random" : "numpy.random";
        add({subject.empty() ? "torch" : on_host, line, false});
    }
}

void GeneratorHistory::add(std::size_t run, const Event& event) {
    if (run == 0) {
        add_seeds(event);
    }
    if (event.kind == EventKind::launch) {
        return;
    }
    Stream& stream = streams_[run][{event.rank, event.subject.text(), event.generator_id}];
    if (event.kind == EventKind::seeding) {
        stream = {.seeding = event,
                  .last_draw = stream.last_draw,
                  .serial = stream.serial,
                  .seedings = stream.seedings + 1};
    } else {
        add_draw(stream, event);
        if (std::ranges::count(stream.drawing_lines, event.site) == 0) {
            stream.drawing_lines.push_back(event.site);
        }
    }
}

void GeneratorHistory::add(std::size_t run, const OpRecord& op) {
    add_draw(streams_[run][key_of(op)], {.site = op.site, .given = op.generator});
}

void GeneratorHistory::add_lone_op(std::size_t run, const OpRecord& op) {
    if (op.generator != Hash::absent && !op.outputs.empty()) {
        last_lone_draw_ = op;
    } else if (last_lone_draw_ && is_read_out(op.name.text()) && !op.inputs.empty() &&
               op.inputs.front().hash == last_lone_draw_->outputs.front().hash) {
        Evidence& lead = lone_draws_read_out_[op.rank] =
            lead_to(last_lone_draw_->site, Symptom::extra_draw);
        lead.subject = global_name("");
        lead.only_in = side_of(run);
    }
}

void GeneratorHistory::add_draw(Stream& stream, const Event& draw) {
    if (stream.draws++ == 0) {
        stream.first_draw = draw;
    }
    stream.last_draw = draw;
    stream.serial = next_serial_++;
}

void GeneratorHistory::compare(const OpPair& draws) {
    if (const Key key = key_of(*draws.a); is_resumed_ && !since_resume_.contains(key)) {
        std::optional<Evidence>& lost = since_resume_[key];
        if (draws.a->generator != draws.b->generator) {
            lost = lost_generator({key, key_of(*draws.b)});
            lost->values.front() = {lost->values.front().name, in_hexadecimal(draws.a->generator),
                                    in_hexadecimal(draws.b->generator)};
        }
    }
}

void GeneratorHistory::end_step() {
    for (const auto& [key, stream] : streams_[0]) {
        if (is_resumed_ && key.owner() != GeneratorOwner::torch && !since_resume_.contains(key) &&
            std::min(stream.serial, stream_of(1, key).serial) >= first_serial_of_step_) {
            since_resume_[key] =
                is_apart(key) ? std::optional(lost_generator({key, key})) : std::nullopt;
        }
    }
    first_serial_of_step_ = next_serial_;
    first_serial_of_step_1_ = first_serial_of_step_1_.value_or(next_serial_);
}

const GeneratorHistory::Stream& GeneratorHistory::stream_of(std::size_t run, const Key& key) const {
    static const Stream unused;
    const auto found = streams_[run].find(key);
    return found == streams_[run].end() ? unused : found->second;
}

const Event* GeneratorHistory::seeding_of(std::size_t run, const Key& key) const {
    // A worker has a copy of each generator that was made before it started.
    for (const GeneratorId id : {key.id, GeneratorId{}}) {
        if (const auto& seeding = stream_of(run, {key.rank, key.subject, id}).seeding) {
            return &*seeding;
        }
    }
    return nullptr;
}

bool GeneratorHistory::is_apart(const Key& key) const {
    const Stream& a = stream_of(0, key);
    const Stream& b = stream_of(1, key);
    if (a.serial > 0 && b.serial > 0) {
        return a.last_draw.given != b.last_draw.given;
    }
    // An unseeded generator is a cause even if the other run has no generator at this line, as
    // happens when the program was edited between the runs.
    const Event* const seeding = seeding_of(0, key);
    return a.serial > 0 && seeding != nullptr && !has_seed(*seeding);
}

Evidence GeneratorHistory::lost_generator(const std::array<Key, 2>& keys) const {
    const Stream& a = stream_of(0, keys[0]);
    const Stream& b = stream_of(1, keys[1]);
    const std::string name = global_name(keys[0].subject);
    Evidence lead{.symptom = Symptom::lost_generator, .subject = name};
    lead.values = {{(name.empty() ? "" : name + " ") + "generator state",
                    in_hexadecimal(a.last_draw.given), in_hexadecimal(b.last_draw.given)}};
    if (const Event* const made = seeding_of(0, keys[0]); name.empty() && made != nullptr) {
        lead.other_lines = {made->site.users_line().text()};
    }
    return lead;
}

Evidence GeneratorHistory::why_apart(const OpPair& draws) const {
    return why_apart({key_of(*draws.a), key_of(*draws.b)});
}

Evidence GeneratorHistory::why_apart(const std::array<Key, 2>& keys) const {
    const Stream& a = stream_of(0, keys[0]);
    const Stream& b = stream_of(1, keys[1]);
    // A generator that is used only while the program starts needs a seed, not a restored state.
    const bool serves_training = keys[0].owner() == GeneratorOwner::torch ||
                                 std::min(a.serial, b.serial) >= first_serial_of_step_1_;
    if (!since_resume_.contains(keys[0]) && is_resumed_ && serves_training) {
        return lost_generator(keys);
    }
    if (const auto known = since_resume_.find(keys[0]); known != since_resume_.end()) {
        if (const std::optional<Evidence>& lost = known->second) {
            return *lost;
        }
    }
    const EventPair seedings{seeding_of(0, keys[0]), seeding_of(1, keys[1])};
    // A draw from PyTorch's generator is an op, so the finding has its line already.
    const Site draw = keys[0].owner() == GeneratorOwner::torch ? Site() : a.first_draw.site;
    const auto if_unseeded = [](const Event* event, const Event* otherwise) {
        return event != nullptr && !has_seed(*event) ? event : otherwise;
    };
    Evidence lead = lead_to(draw, Symptom::drawn_apart, a.first_draw.call);
    if (const Event* const unseeded = if_unseeded(seedings.b, if_unseeded(seedings.a, nullptr))) {
        lead = lead_to(unseeded->site, Symptom::no_seed, unseeded->call);
        lead.seed_by = way_to_seed(*unseeded);
    } else if (seedings.differs()) {
        lead = other_seeding(seedings, a.seedings - b.seedings);
    } else if (seedings.a == nullptr && keys[0].owner() != GeneratorOwner::program) {
        lead.symptom = Symptom::never_seeded;
    } else {
        lead = extra_draw_among(a.drawing_lines, b.drawing_lines).value_or(lead);
    }
    lead.subject = global_name(keys[0].subject);
    if (a.draws > 0 && a.first_draw.site.users_line().text() != lead.line) {
        lead.other_lines = {a.first_draw.site.users_line().text()};
    }
    return lead;
}

std::vector<Evidence> GeneratorHistory::all_apart(Rank rank) const {
    std::map<std::uint64_t, const Key*, std::greater<>> by_last_draw;
    for (const auto& [key, stream] : streams_[0]) {
        if (key.rank == rank && key.owner() != GeneratorOwner::torch && is_apart(key)) {
            by_last_draw[stream.serial] = &key;
        }
    }
    auto leads = collect(by_last_draw, [this](const auto& entry) {
        return why_apart({*entry.second, *entry.second});
    });
    if (lone_draws_read_out_.contains(rank)) {
        leads.push_back(lone_draws_read_out_.at(rank));
    }
    return leads;
}

bool GeneratorHistory::is_apart_in_a_worker(Rank rank) const {
    return std::ranges::any_of(streams_[0], [&](const auto& entry) {
        const Key& key = entry.first;
        return key.rank == rank && key.id != GeneratorId{} &&
               key.owner() == GeneratorOwner::module && is_apart(key);
    });
}

std::vector<Evidence> GeneratorHistory::lost() const {
    std::vector<Evidence> leads;
    for (const auto& [key, lead] : since_resume_) {
        if (lead && std::ranges::count(leads, lead->values.front().name, [](const Evidence& each) {
                        return each.values.front().name;
                    }) == 0) {
            leads.push_back(*lead);
        }
    }
    return leads;
}

}  // namespace twinrun

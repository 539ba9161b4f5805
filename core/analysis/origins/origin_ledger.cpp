#include "core/analysis/origins/origin_ledger.h"

#include <algorithm>
#include <set>

namespace twinrun {

Suspect OriginLedger::suspect(Origin origin, StepIndex step, const Revision& complete,
                              Family family) {
    // Lost state shows in every tensor at once, so all layers of one role make one origin.
    const std::string place = origin.op.empty()
                                  ? name_of(origin.evidence.symptom) + name_of(origin.evidence.role)
                                  : origin.module;
    // One line may seed a generator from another and then draw from it, which is also one origin.
    const std::string op = origin.cause == Cause::random_state ? "" : origin.op;
    const auto [entry, is_new] = index_.try_emplace(
        {origin.cause, origin.phase, origin.rank, op, place, origin.source}, entries_.size());
    if (is_new) {
        origin.step = step;
        complete(origin);
        entries_.push_back({.origin = std::move(origin), .serial = next_serial_, .family = family});
    }
    return {entry->second, step, next_serial_++};
}

void OriginLedger::revise(const Suspects& suspects, const Revision& revision) {
    for (const Suspect& suspect : suspects) {
        if (Entry& entry = entries_[suspect.origin]; entry.standing != Standing::convicted) {
            revision(entry.origin);
        }
    }
}

bool OriginLedger::has_convicted(Family family) const {
    return std::ranges::any_of(entries_, [family](const Entry& entry) {
        return entry.family == family && entry.standing == Standing::convicted;
    });
}

bool OriginLedger::is_settled(const Suspect& suspect) const {
    const Entry& entry = entries_[suspect.origin];
    return entry.standing == Standing::convicted && entry.serial <= suspect.serial;
}

void OriginLedger::convict(const Suspects& suspects) {
    for (const Suspect& suspect : suspects) {
        if (!is_settled(suspect)) {
            Entry& entry = entries_[suspect.origin];
            entry.standing = Standing::convicted;
            entry.origin.step = suspect.step;
            entry.serial = suspect.serial;
        }
    }
}

void OriginLedger::convict_everything() {
    for (Entry& entry : entries_) {
        entry.standing = Standing::convicted;
    }
}

void OriginLedger::convict_surviving_draws() {
    for (Entry& entry : entries_) {
        if (entry.family != Family{} && entry.standing == Standing::harmless &&
            !entry.was_overwritten) {
            entry.standing = Standing::convicted;
        }
    }
}

void OriginLedger::note_overwritten(const Suspects& suspects) {
    for (const Suspect& suspect : suspects) {
        entries_[suspect.origin].was_overwritten = true;
    }
}

void OriginLedger::note_read_out(const Suspects& suspects) {
    for (const Suspect& suspect : suspects) {
        Standing& standing = entries_[suspect.origin].standing;
        standing = std::max(standing, Standing::read_out);
    }
}

void OriginLedger::merge(Suspects& into, const Suspects& from) const {
    for (const Suspect& suspect : from) {
        const auto known = std::ranges::find(into, suspect.origin, &Suspect::origin);
        if (known == into.end()) {
            into.push_back(suspect);
        } else if (suspect.serial < known->serial) {
            *known = suspect;
        }
    }
    std::erase_if(into, [this](const Suspect& suspect) { return is_settled(suspect); });
}

std::vector<SuspectId> OriginLedger::harmless_ids() const {
    std::vector<SuspectId> ids;
    for (std::size_t origin = 0; origin < entries_.size(); ++origin) {
        if (entries_[origin].standing == Standing::harmless) {
            ids.push_back(Suspect{.origin = origin}.id());
        }
    }
    return ids;
}

std::vector<Origin> OriginLedger::list(Standing standing) const {
    std::map<std::uint64_t, const Entry*> by_birth;
    for (const Entry& entry : entries_) {
        if (entry.standing == standing) {
            by_birth.emplace(entry.serial, &entry);
        }
    }
    std::vector<Origin> origins;
    std::set<Family> listed;
    for (const auto& [serial, entry] : by_birth) {
        if (entry->family == Family{} || listed.insert(entry->family).second) {
            origins.push_back(entry->origin);
        }
    }
    return origins;
}

}  // namespace twinrun

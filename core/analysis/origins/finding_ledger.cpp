#include "core/analysis/origins/finding_ledger.h"

#include <algorithm>
#include <set>

namespace twinrun {

Sighting FindingLedger::add(Finding origin, StepIndex step, const Revision& complete,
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

void FindingLedger::revise(const Sightings& sightings, const Revision& revision) {
    for (const Sighting& sighting : sightings) {
        if (Entry& entry = entries_[sighting.origin]; entry.standing != Standing::confirmed) {
            revision(entry.origin);
        }
    }
}

bool FindingLedger::has_confirmed(Family family) const {
    return std::ranges::any_of(entries_, [family](const Entry& entry) {
        return entry.family == family && entry.standing == Standing::confirmed;
    });
}

bool FindingLedger::is_settled(const Sighting& sighting) const {
    const Entry& entry = entries_[sighting.origin];
    return entry.standing == Standing::confirmed && entry.serial <= sighting.serial;
}

void FindingLedger::confirm(const Sightings& sightings) {
    for (const Sighting& sighting : sightings) {
        if (!is_settled(sighting)) {
            Entry& entry = entries_[sighting.origin];
            entry.standing = Standing::confirmed;
            entry.origin.step = sighting.step;
            entry.serial = sighting.serial;
        }
    }
}

void FindingLedger::confirm_everything() {
    for (Entry& entry : entries_) {
        entry.standing = entry.is_quiet ? entry.standing : Standing::confirmed;
    }
}

void FindingLedger::keep_quiet(const Sightings& sightings) {
    for (const Sighting& sighting : sightings) {
        Entry& entry = entries_[sighting.origin];
        entry.is_quiet = entry.is_a_kernel;
    }
}

void FindingLedger::confirm_kernels() {
    for (Entry& entry : entries_) {
        entry.standing =
            entry.is_a_kernel && !entry.is_quiet ? Standing::confirmed : entry.standing;
    }
}

void FindingLedger::confirm_surviving_draws() {
    for (Entry& entry : entries_) {
        if (entry.family != Family{} && entry.standing == Standing::harmless &&
            !entry.was_overwritten) {
            entry.standing = Standing::confirmed;
        }
    }
}

void FindingLedger::note_overwritten(const Sightings& sightings) {
    for (const Sighting& sighting : sightings) {
        entries_[sighting.origin].was_overwritten = true;
    }
}

void FindingLedger::note_read_out(const Sightings& sightings) {
    for (const Sighting& sighting : sightings) {
        Standing& standing = entries_[sighting.origin].standing;
        standing = std::max(standing, Standing::read_out);
    }
}

void FindingLedger::merge(Sightings& into, const Sightings& from) const {
    for (const Sighting& sighting : from) {
        const auto known = std::ranges::find(into, sighting.origin, &Sighting::origin);
        if (known == into.end()) {
            into.push_back(sighting);
        } else if (sighting.serial < known->serial) {
            *known = sighting;
        }
    }
    std::erase_if(into, [this](const Sighting& sighting) { return is_settled(sighting); });
}

std::vector<FindingId> FindingLedger::harmless_ids() const {
    std::vector<FindingId> ids;
    for (std::size_t origin = 0; origin < entries_.size(); ++origin) {
        if (entries_[origin].standing == Standing::harmless) {
            ids.push_back(Sighting{.origin = origin}.id());
        }
    }
    return ids;
}

std::vector<Finding> FindingLedger::list(Standing standing) const {
    std::map<std::uint64_t, const Entry*> by_birth;
    for (const Entry& entry : entries_) {
        if (entry.standing == standing && (standing != Standing::harmless || !entry.is_quiet)) {
            by_birth.emplace(entry.serial, &entry);
        }
    }
    std::vector<Finding> origins;
    std::set<Family> listed;
    for (const auto& [serial, entry] : by_birth) {
        if (entry->family == Family{} || listed.insert(entry->family).second) {
            origins.push_back(entry->origin);
        }
    }
    return origins;
}

}  // namespace twinrun

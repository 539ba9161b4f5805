#include "core/analysis/origins/generator_tracker.h"

#include "core/analysis/origins/op_traits.h"

namespace twinrun {

bool GeneratorTracker::is_in_step(const OpRecord& op, std::size_t run) const {
    return !partings_[run].contains({op.rank, op.generator_id});
}

void GeneratorTracker::add_extra_draw(const OpRecord& op, std::size_t run,
                                      const Sighting& sighting) {
    partings_[run][{op.rank, op.generator_id}].reasons = Sightings{sighting};
    if (draws_a_seed(op)) {
        add_seed(op, {sighting});
    }
}

GeneratorTracker::Parting GeneratorTracker::parting_at(const OpPair& ops) {
    Parting& a = partings_[0][{ops.a->rank, ops.a->generator_id}];
    Parting& b = partings_[1][{ops.b->rank, ops.b->generator_id}];
    const Seed& seed = last_seeds_[ops.a->rank];
    if (!draws_a_seed(*ops.a) && seed.line == ops.a->site.source && !seed.sightings.empty()) {
        a.reasons = seed.sightings;
    } else if (!a.reasons) {
        a.reasons = b.reasons;
    }
    a.family = a.family == Family{} ? static_cast<Family>(++families_) : a.family;
    return b = a;
}

void GeneratorTracker::add_equal_states(const OpPair& ops,
                                        const std::optional<Sightings>& of_different_results) {
    for (const std::size_t run : {0, 1}) {
        const OpRecord& op = run == 0 ? *ops.a : *ops.b;
        if (of_different_results) {
            partings_[run][{op.rank, op.generator_id}] = {of_different_results};
        } else {
            partings_[run].erase({op.rank, op.generator_id});
        }
    }
}

void GeneratorTracker::add_seed(const OpRecord& op, const Sightings& sightings) {
    last_seeds_[op.rank] = {op.site.source, sightings};
}

Sightings GeneratorTracker::sightings_of_last_seed(Rank rank) const {
    const auto seed = last_seeds_.find(rank);
    return seed == last_seeds_.end() ? Sightings() : seed->second.sightings;
}

}  // namespace twinrun

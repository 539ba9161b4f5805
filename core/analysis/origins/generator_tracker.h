#pragma once

#include <array>

#include "core/analysis/align/op_diff.h"
#include "core/analysis/origins/finding_ledger.h"

namespace twinrun {

/// Knows which of PyTorch's generators are in different states in the two runs, and why.
class GeneratorTracker {
public:
    struct Parting {
        /// What set the streams apart, if an op did. Otherwise each later draw is a sighting.
        std::optional<Sightings> reasons;
        Family family{};  ///< Of those draws.
    };

    /// Whether a draw by only this run would be the first thing to set the streams apart.
    [[nodiscard]] bool is_in_step(const OpRecord& op, std::size_t run) const;
    void add_extra_draw(const OpRecord& op, std::size_t run, const Sighting& sighting);

    /// For a pair of ops that drew different numbers from different states.
    Parting parting_at(const OpPair& ops);

    /// For a pair of ops that drew from equal states. Draws of different sizes leave the generators
    /// apart, so results that differ come with the sightings of that.
    void add_equal_states(const OpPair& ops, const std::optional<Sightings>& of_different_results);

    /// A DataLoader draws one number, and seeds its sampler's generator or its workers with it.
    /// There are no sightings if the runs drew the same number.
    void add_seed(const OpRecord& op, const Sightings& sightings);
    [[nodiscard]] Sightings sightings_of_last_seed(Rank rank) const;

private:
    using Key = std::pair<Rank, GeneratorId>;

    struct Seed {
        Symbol line;
        Sightings sightings;
    };

    /// Each run's generators whose state differs from the other run's.
    std::array<std::map<Key, Parting>, 2> partings_;
    std::map<Rank, Seed> last_seeds_;
    std::uint32_t families_ = 0;
};

}  // namespace twinrun

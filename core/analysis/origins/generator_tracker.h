#pragma once

#include <array>

#include "core/analysis/align/op_diff.h"
#include "core/analysis/origins/origin_ledger.h"

namespace twinrun {

/// Knows which of PyTorch's generators have parted from their twins, and what is to blame.
class GeneratorTracker {
public:
    struct Parting {
        /// What set the streams apart, if an op did. Otherwise each later draw is a suspect.
        std::optional<Suspects> reasons;
        Family family{};  ///< Of those draws.
    };

    /// Whether a draw by only this run would be the first thing to set the streams apart.
    [[nodiscard]] bool is_in_step(const OpRecord& op, std::size_t run) const;
    void add_extra_draw(const OpRecord& op, std::size_t run, const Suspect& suspect);

    /// For twins that drew different numbers from different states.
    Parting parting_at(const OpPair& ops);

    /// For twins that drew from equal states. Draws of different sizes leave the generators apart,
    /// so results that differ come with the suspects of that.
    void add_equal_states(const OpPair& ops, const std::optional<Suspects>& of_different_results);

    /// A DataLoader draws one number, and seeds its sampler's generator or its workers with it.
    /// There are no suspects if the runs drew the same number.
    void add_seed(const OpRecord& op, const Suspects& suspects);
    [[nodiscard]] Suspects suspects_of_last_seed(Rank rank) const;

private:
    using Key = std::pair<Rank, GeneratorId>;

    struct Seed {
        Symbol line;
        Suspects suspects;
    };

    /// Each run's generators whose state differs from their twin's.
    std::array<std::map<Key, Parting>, 2> partings_;
    std::map<Rank, Seed> last_seeds_;
    std::uint32_t families_ = 0;
};

}  // namespace twinrun

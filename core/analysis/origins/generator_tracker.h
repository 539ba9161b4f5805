#pragma once

#include <array>

#include "core/analysis/align/op_diff.h"
#include "core/analysis/origins/origin_ledger.h"

namespace twinrun {

/// Tells the draw at which a generator's streams part from the later ones, which differ because
/// of it.
class GeneratorTracker {
public:
    /// Whether a draw by only this run would be the first thing to set the streams apart.
    [[nodiscard]] bool is_in_step(const OpRecord& op, std::size_t run) const;
    void add_extra_draw(const OpRecord& op, std::size_t run, const Suspect& suspect);

    struct Finding {
        bool is_news = false;  ///< The states differ, and were not yet known to.
        Suspects extra_draws;  ///< The draws that only one run made, if they are the reason.
    };

    /// For twins that both drew.
    Finding add_draws(const OpPair& ops, bool results_differ);

private:
    struct Stream {
        bool has_parted = false;
        Suspects extra_draws;
    };
    using Key = std::pair<Rank, GeneratorId>;

    /// Each run's generators whose state differs from their twin's.
    std::array<std::map<Key, Stream>, 2> streams_;
};

}  // namespace twinrun

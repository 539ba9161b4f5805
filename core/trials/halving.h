#pragma once

// The search by halves. The suspects stand in a row, and trial K gives the first K of them one
// run's values and the rest the other run's. If trials K and K + 1 give different results, they
// differ in one suspect alone, and that suspect is a cause.

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace twinrun {

/// A hash of what a run has computed at the place in question.
using Reading = std::uint64_t;

struct HalvingPlan {
    /// How likely each suspect is. The row is split where that leaves half of the weight on a side.
    std::vector<double> weights;
    /// Makes trial K.
    std::function<Reading(std::size_t pinned)> try_with;

    Reading with_none = 0;
    bool none_was_tried = false;  ///< Otherwise `with_none` is only expected.
    Reading with_all = 0;
    bool all_was_repeated = false;  ///< Two runs with those values have given `with_all`.

    /// The cause gives another result in each run, so only the suspect that ends that is sought.
    bool cause_is_noisy = false;

    /// Trials that are left of this many are made once more, since a result with few possible
    /// values may have agreed by chance.
    int trials_to_spend = 0;
    int most_trials = 12;
};

/// The causes' places in the row. There is no list if two runs with the same values gave different
/// results, since then something else varies, and no trial shows anything.
std::optional<std::vector<std::size_t>> find_causes(const HalvingPlan& plan);

}  // namespace twinrun

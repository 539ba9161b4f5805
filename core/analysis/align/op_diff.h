#pragma once

#include <span>
#include <vector>

#include "core/trace/step.h"

namespace twinrun {

using Ops = std::span<const OpRecord>;

/// The same op in both runs. One side is null where only the other run executed it.
struct OpPair {
    const OpRecord* a;
    const OpRecord* b;
};

using Likeness = bool (*)(const OpRecord&, const OpRecord&);

/// A longest common subsequence under that likeness, with the rest unpaired in their places.
std::vector<OpPair> diff_ops(Ops a, Ops b, Likeness are_alike);

}  // namespace twinrun

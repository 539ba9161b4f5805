#pragma once

#include <vector>

#include "core/trace/step.h"

namespace twinrun {

/// A layer's record in each run. One side is null where only the other run has it.
template <class Record>
struct RecordPair {
    const Record* a;
    const Record* b;

    [[nodiscard]] bool in_both() const { return a != nullptr && b != nullptr; }
    [[nodiscard]] const LayerKey& key() const { return (a != nullptr ? a : b)->key; }
};

using LayerPair = RecordPair<LayerRecord>;

/// For each of run A's ops, the index of the op that it is paired with in run B.
using OpMatches = std::vector<std::optional<std::size_t>>;

/// In A's order, followed by what only B has. Records pair up by name. Where one run called a
/// module more often, the calls pair up by their values and then by their ops; and what is left
/// pairs up in order if it differs in name alone. For LayerRecord and FoundState.
template <class Record>
std::vector<RecordPair<Record>> pair_layers(const std::vector<Record>& a,
                                            const std::vector<Record>& b, const OpMatches& matches);

}  // namespace twinrun

#pragma once

// A control run shows how far rounding alone carries each tensor. In it, every result whose last
// bit is set moves one ULP up or down, as a hash of its bits and the run's seed decides.
//
// That rule has three merits over adding noise. Equal values stay equal, so ties are kept. Whole
// numbers, zeros and infinities stay as they are. And a value that has moved never moves again, so
// ops that only copy or select change nothing, without having to be listed.

#include "core/probe/record/open_step.h"

namespace twinrun::probe {

/// Moves the results of one op. Make it before the op runs, and hold no lock.
class Nudge {
public:
    Nudge(OpenStep& step, const OpSignature& signature, c10::ArrayRef<c10::IValue> arguments,
          Phase phase, std::uint64_t seed);

    void apply(const std::vector<at::Tensor>& results) const;

private:
    OpenStep* step_;
    const OpSignature* signature_;
    std::uint64_t seed_;
    /// It computes from whole numbers alone, as for a mask or a table of positions. Programs cut
    /// such values back to indices, and count on getting the right ones.
    bool makes_constants_;
    bool reads_a_gpu_ = false;
};

}  // namespace twinrun::probe

#pragma once

// A control run measures how much rounding alone can change each tensor. In it, every result whose
// last bit is set moves one ULP up or down, as a hash of its bits and the run's seed decides.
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
    /// The op's inputs are all integers or constants, as for a mask or a table of positions. Its
    /// result is not moved, since programs convert such values back to indices.
    bool makes_constants_;
    bool reads_a_gpu_ = false;
    /// What stays in 16 bits there is drawn or loaded, and its ULP would drown that of float32.
    bool is_widened_ = false;
};

}  // namespace twinrun::probe

#pragma once

#include "core/analysis/rounding/first_beyond.h"

namespace twinrun {

struct JudgedRuns {
    RoundingReport rounding;
    /// Set if a recording of that step with sketches of every op would narrow the finding down.
    std::optional<CulpritClues> clues;
};

struct JudgeOptions {
    StepIndex step_offset = 0;  ///< Run A's step number minus run B's.
    /// If not, equal shapes may hold other tokens, so only weights and their gradients count.
    bool are_padded_alike = true;
    std::function<void()> after_step = [] {};
};

/// Reads both runs to their end, and says whether they differ by more than rounding. Without
/// controls, the floors are estimated.
JudgedRuns judge_rounding(RunSource& a, RunSource& b, std::span<const Control> controls,
                          const JudgeOptions& options = {});

/// Takes the finding's step of both runs, recorded again with sketches of every op.
void narrow(const CulpritClues& clues, std::array<Step, 2> steps, Finding& beyond);

/// The run that computes in a coarser type than the other, if one does.
std::optional<Side> coarser_run(const Step& a, const Step& b);

}  // namespace twinrun

#pragma once

// Turns a step's judgements into the first result that rounding does not explain.

#include "core/analysis/rounding/culprit.h"
#include "core/analysis/rounding/floor_model.h"

namespace twinrun {

/// Takes out the pairs that are not the same thing in both runs: guesses that do not agree, and
/// outputs that are far apart though all that follows from them agrees, as when an activation has
/// moved into its block. Returns the families of the latter.
std::vector<LayerKey> drop_false_pairs(std::vector<Judgement>& judged, const RunStep& a);

/// What the search for the op behind `first` needs to know. `first` is one of `judged`.
CulpritClues clues_for(const Judgement& first, std::span<const Judgement> judged,
                       const StepPairs& step, const RunSteps& runs);

Finding finding_for(const Judgement& first, const CulpritClues& clues, const StepPairs& step,
                    const RunSteps& runs, const OptimizerSettings& settings);

}  // namespace twinrun

#pragma once

// Finds the op behind a tensor that is too far off. From that tensor, it walks back through each
// run's ops for as long as their results have no match in the other run. The ops that it passes
// are the "stretch" in which the runs went apart, even if each run uses different ops there.

#include <unordered_set>

#include "core/analysis/rounding/rounding_report.h"
#include "core/analysis/rounding/run_step.h"

namespace twinrun {

/// What the judge knows of the step in which a tensor was first too far off.
struct CulpritClues {
    /// That tensor in each run. A run may lack it.
    std::array<std::optional<LayerKey>, 2> keys;
    std::array<std::unordered_set<LayerKey>, 2> agreeing;
    /// Results match if they are closer than this. It is 0 if the runs cut their batch in different
    /// ways, so that sketches of ops cannot be matched.
    double tolerance = 0;
    double scale = 1;  ///< Of run B's backward over run A's.
    /// Run B's weights that differ from the start.
    std::unordered_set<LayerKey> other_weights;
};

/// Fills in the op, its module and line, and what was seen there.
void find_culprit(const CulpritClues& clues, const RunSteps& runs, Finding& beyond);

/// Makes that op the culprit.
void blame(const OpRecord& op, Side run, Finding& beyond);

bool has_op_sketches(const Step& step);

}  // namespace twinrun

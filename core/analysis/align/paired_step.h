#pragma once

#include <unordered_set>

#include "core/analysis/align/layer_pairs.h"
#include "core/analysis/align/op_diff.h"

namespace twinrun {

/// A step of each run, with everything in them paired.
struct PairedStep {
    /// With `resumes`, the ops before each run's first forward are left unpaired.
    PairedStep(const Step& step_a, const Step& step_b, bool resumes);

    /// Whether the unpaired op at that place in `ops` belongs to a resumed run's set-up. With
    /// several ranks, such ops can also come after the first rank's forward has begun.
    [[nodiscard]] bool prepares_a_resume(std::size_t place) const;

    const Step* a;
    const Step* b;
    std::vector<OpPair> ops;
    std::size_t ops_before_resuming = 0;  ///< They lead `ops`, and are no difference.
    /// Unpaired ops that the other run also has, with the same inputs and results, at another
    /// point. Ranks are woven in another order if they have other collectives.
    std::unordered_set<const OpRecord*> moved_ops;
    std::vector<LayerPair> layers;
    std::vector<RecordPair<FoundState>> found_state;
};

}  // namespace twinrun

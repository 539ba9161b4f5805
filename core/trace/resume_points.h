#pragma once

#include "core/trace/step.h"

namespace twinrun {

struct SavedFile {
    TWINRUN_RECORD(SavedFile);
    TWINRUN_FIELD(StepIndex, step) = 0;  ///< The first step that had not ended when it was saved.
    TWINRUN_FIELD(Hash, hash) = Hash::absent;
};

/// What a run leaves at its steps, by which a resumed twin finds the step that it resumed from.
struct ResumePoints {
    TWINRUN_RECORD(ResumePoints);
    /// For each step, the sum of its parameters' hashes as it found them. A sum ignores their names
    /// and order, and the sums of several ranks add up.
    TWINRUN_FIELD(std::vector<Hash>, starting_weights);
    TWINRUN_FIELD(std::vector<SavedFile>, saved_files);

    void add(const Step& step);
    void add_rank(const ResumePoints& other);

    /// The step that starts with the same weights as `first` does, or else the one that saved a
    /// file from which `first` takes its weights.
    [[nodiscard]] std::optional<StepIndex> find(const Step& first) const;
};

/// Whether a run's first step may go on from a later step of its twin, whose first step this is.
bool may_resume(const Step& first, const Step& of_twin);

}  // namespace twinrun

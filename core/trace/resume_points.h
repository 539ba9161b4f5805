#pragma once

#include "core/trace/step.h"

namespace twinrun {

struct SavedFile {
    TWINRUN_RECORD(SavedFile);
    TWINRUN_FIELD(StepIndex, step) = 0;  ///< The first step that had not ended when it was saved.
    TWINRUN_FIELD(Hash, hash) = Hash::absent;
};

/// Hashes of a run's weights and saved files, to find the step that the other run resumed from.
struct ResumePoints {
    TWINRUN_RECORD(ResumePoints);
    /// For each step, the sum of its parameters' hashes at the step's start. A sum ignores their
    /// names and order, and the sums of several ranks add up.
    TWINRUN_FIELD(std::vector<Hash>, starting_weights);
    TWINRUN_FIELD(std::vector<SavedFile>, saved_files);

    void add(const Step& step);
    void add_rank(const ResumePoints& other);

    /// The step that starts with the same weights as `first` does, or else the one that saved a
    /// file from which `first` takes its weights.
    [[nodiscard]] std::optional<StepIndex> find(const Step& first) const;
};

/// Whether a run may have resumed from a later step of the other run, given both first steps.
bool may_resume(const Step& first, const Step& of_twin);

}  // namespace twinrun

#pragma once

#include "core/trials/baseline.h"
#include "core/trials/variation.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {

/// Runs the program again up to the first difference of that session, and
/// replays that op. `changes` are those with which that session was recorded. If the baseline
/// stores no tensors, the op's inputs are not kept either. A run that fails or is stopped makes an
/// explanation that says so.
TrialResults explain(const Baseline& baseline, const std::filesystem::path& session,
                     const Variation& changes = {});

/// Writes a copy of the session with such an explanation to `output`.
std::filesystem::path explain_session(const std::filesystem::path& session,
                                      const std::filesystem::path& output,
                                      const RecordRequest& request, const Observer& observer);

}  // namespace twinrun

#pragma once

#include "core/trials/baseline.h"
#include "core/trials/variation.h"
#include "core/workflows/saving_trials.h"

namespace twinrun {

/// What one run of a trial has kept of the first difference.
struct Capture {
    Capture(Step of_origin, const std::filesystem::path& journal);

    Step step;  ///< With its tensors.
    std::vector<KeptTensor> operands;
};

/// What a trial has to record for its run to be captured. Empty if no values are to be kept.
std::optional<WhatToRecord> record_for_values(const Baseline& baseline, const Results& compared);

/// Keeps the tensors of the op at which the runs first differ, and of the layers that differ in
/// that step. Unless earlier trials have captured two runs that part there, both are run again up
/// to that step. Tensors of earlier steps may be dropped to stay within the budget.
void keep_origin_values(const Baseline& baseline, Results& compared, TrialResults& found,
                        const std::optional<std::array<Capture, 2>>& of_earlier_trials);

}  // namespace twinrun

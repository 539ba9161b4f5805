#pragma once

#include "core/analysis/report.h"
#include "core/logs/compare/value_comparer.h"

namespace twinrun {

/// The same series in runs A and B, and how to compare its values and match its steps.
struct SeriesTwins {
    const ScalarSeries* a;
    const ScalarSeries* b;
    ValueComparer values;
    StepIndex offset = 0;  ///< A step of A minus the matching step of B.
};

struct SeriesDifference {
    SeriesComparison comparison;
    std::vector<StepIndex> steps;  ///< The steps that were compared, as A numbers them.
    /// Counts the steps at which only a recording has NaN. That may be its loss or mean that it has
    /// none, so these steps are not compared.
    std::int64_t undecided = 0;
};

/// Adds a point for each step to `growth`, unless that is null.
SeriesDifference compare_series(const SeriesTwins& twins, std::vector<GrowthPoint>* growth);

/// Returns 1 or -1 if the losses only start alike when shifted by that many steps, as when one
/// program counts from 0 and the other from 1. Otherwise returns 0.
StepIndex find_step_offset(SeriesTwins losses);

/// Whether the losses do not agree at their first common step, but do start alike if their step
/// numbers are ignored.
bool agree_only_in_order(const SeriesTwins& losses);

}  // namespace twinrun

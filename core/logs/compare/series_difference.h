#pragma once

#include "core/analysis/report.h"
#include "core/logs/compare/value_comparer.h"

namespace twinrun {

/// The same series in runs A and B, and how to compare its values and match its steps.
struct MatchedSeries {
    const ScalarSeries* a;
    const ScalarSeries* b;
    ValueComparer values;
    StepIndex offset = 0;  ///< A step of A minus the matching step of B.
};

struct ComparedSeries {
    MatchedSeries matched;
    SeriesComparison comparison;
    std::vector<StepIndex> steps;  ///< The steps that were compared, as A numbers them.
    /// Counts the steps at which only a recording has NaN. That may be its loss or mean that it has
    /// none, so these steps are not compared.
    std::int64_t undecided = 0;
};

/// Adds a point for each step to `growth`, unless that is null.
ComparedSeries compare_series(const MatchedSeries& matched, std::vector<GrowthPoint>* growth);

}  // namespace twinrun

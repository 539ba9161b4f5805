#pragma once

#include "core/analysis/report.h"
#include "core/logs/compare/value_comparer.h"

namespace twinrun {

/// Two twin series, and how to lay them side by side.
struct SeriesTwins {
    const ScalarSeries* a;
    const ScalarSeries* b;
    ValueComparer values;
    StepIndex offset = 0;  ///< A's step minus its twin's.
};

struct SeriesDifference {
    SeriesComparison comparison;
    std::vector<StepIndex> steps;  ///< Those that were compared, as A numbers them.
    /// Steps at which a recording has NaN, which may be a loss or the lack of one.
    std::int64_t undecided = 0;
};

/// Adds a point for each step to `growth`, unless that is null.
SeriesDifference compare_series(const SeriesTwins& twins, std::vector<GrowthPoint>* growth);

/// For losses that differ from their first common step on: the offset of one step at which they
/// start alike instead, as when one program counts from 0 and the other from 1. Otherwise 0.
StepIndex find_step_offset(SeriesTwins losses);

/// Whether they differ from their first common step on, and start alike if taken in order.
bool agree_only_in_order(const SeriesTwins& losses);

}  // namespace twinrun

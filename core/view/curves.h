#pragma once

// The curves of the divergence plot beyond a session's own four, and their names.

#include "core/view/plots.h"

namespace twinrun {

/// The distance of one layer, or the worst within a module, in the `outputs` of each point. With
/// the role `loss`, it is the gap of that loss or logged series, in their `loss`. In a long session
/// a point may stand for several steps. Empty if the results have no such layer.
std::vector<GrowthPoint> curve_of(const Results& results, const LayerKey& key);

/// For a legend: what tells each session from the others, as "atomic" or "lr: 0.1", or else its
/// name.
std::vector<std::string> legend_labels(const std::vector<NamedResults>& sessions);

struct GrowthCurve {
    std::string label;  ///< Empty for a session's own curve, which its series names.
    const std::vector<GrowthPoint>* points;
    Series series;
};

/// One series of each session or, of a single session, all that it has and those of its other runs.
/// `only` picks the series.
std::vector<GrowthCurve> growth_curves(const std::vector<NamedResults>& sessions,
                                       std::optional<Series> only);

/// A run's own values of the loss or series that run A calls `name`, or of its first if that is
/// empty. Null if it has none.
const ScalarSeries* series_in(const Results& results, std::size_t run, std::string name);

}  // namespace twinrun

#include "core/report/page/plot_data.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <map>

#include "core/analysis/paths/module_tree.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/report/wording/tensors.h"
#include "core/results/growth.h"
#include "core/view/curves.h"

namespace twinrun {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::int64_t most_points = 5000;
constexpr std::int64_t most_columns = 512;
constexpr std::int64_t most_cells = 300'000;

std::int64_t divided_upwards(std::int64_t count, std::int64_t parts) {
    return std::max<std::int64_t>(1, (count + parts - 1) / parts);
}

/// A whole number that grows with how much the distance matters, so that the largest of several
/// stands for them all. report.js has the other half of this code.
int distance_code(Measure measure, double distance) {
    constexpr int code_of_one = 5000;
    constexpr int not_finite = 9999;
    if (measure == Measure::none || measure == Measure::equal) {
        return measure == Measure::none ? 0 : 1;
    }
    if (measure == Measure::unmeasured) {
        return 2;
    }
    if (!std::isfinite(distance)) {
        return not_finite;
    }
    return distance <= 0
               ? 3
               : static_cast<int>(std::clamp(std::round(code_of_one + 100 * std::log10(distance)),
                                             4.0, not_finite - 1.0));
}

/// Rows of a step and a value for each curve. `stride` steps share a row.
class PointTable {
public:
    PointTable(std::size_t curves, std::int64_t stride) : curves_(curves), stride_(stride) {}

    Json& at(StepIndex step, std::size_t curve) {
        const auto [row, is_new] = rows_.try_emplace(step / stride_, curves_ + 1);
        if (is_new) {
            row->second[0] = step;
        }
        return row->second[curve + 1];
    }

    [[nodiscard]] Json rows() const {
        return collect(rows_, [](const auto& row) { return row.second; });
    }

private:
    std::size_t curves_;
    std::int64_t stride_;
    std::map<StepIndex, std::vector<Json>> rows_;
};

std::int64_t stride_for(const Results& results, std::size_t points) {
    return std::cmp_less_equal(points, most_points)
               ? 1
               : divided_upwards(results.end_step(), most_points);
}

Json losses_of(const Results& results, const std::string& logged) {
    std::vector<const ScalarSeries*> of_runs;
    std::size_t longest = 0;
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        const ScalarSeries* const series = of_runs.emplace_back(series_in(results, run, logged));
        longest = std::max(longest, series == nullptr ? 0 : series->values.size());
    }
    PointTable table(results.runs.size(), stride_for(results, longest));
    Json names;
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        names.push_back("run " + run_label(run));
        const ScalarSeries* const series = of_runs[run];
        for (std::size_t at = 0; series != nullptr && at < series->values.size(); ++at) {
            if (Json& value = table.at(series->step_of(at) + results.shift_of(run), run);
                value.is_null()) {
                value = series->values[at];
            }
        }
    }
    return {{"names", names}, {"points", table.rows()}};
}

Json growth_of(const PagePlots& plots) {
    const Results& results = plots.results();
    std::vector<GrowthCurve> curves = growth_curves(plots.sessions, plots.series);
    for (GrowthCurve& curve : curves) {
        curve.label = name_of(curve.series) + (curve.label.empty() ? "" : ", " + curve.label);
    }
    if (const Series series = series_for_floor(results); plots.sessions.size() == 1) {
        curves.push_back({"floor of the " + name_of(series), &results.floors().floor, series});
    }
    const auto pinned = collect(plots.curves, std::bind_front(curve_of, std::cref(results)));
    for (std::size_t at = 0; at < pinned.size(); ++at) {
        const LayerKey& key = plots.curves[at];
        curves.push_back(
            {describe(key), &pinned[at], key.role == Role::loss ? Series::loss : Series::outputs});
    }
    std::erase_if(
        curves, [](const GrowthCurve& curve) { return !has_series(*curve.points, curve.series); });
    std::int64_t stride = 1;
    for (const NamedResults& session : plots.sessions) {
        stride = std::max(stride, stride_for(*session.results, session.results->growth.size()));
    }
    PointTable table(curves.size(), stride);
    for (std::size_t at = 0; at < curves.size(); ++at) {
        for (const GrowthPoint& point : *curves[at].points) {
            if (distance_of(point, curves[at].series).measure == Measure::unmeasured) {
                continue;
            }
            Json& worst = table.at(point.step, at);
            worst = std::max(worst.is_null() ? 0 : worst.get<int>(),
                             distance_code(distance_of(point, curves[at].series).measure,
                                           plotted_value(point, curves[at].series)));
        }
    }
    return {{"names", collect(curves, &GrowthCurve::label)},
            {"points", table.rows()},
            {"stride", stride}};
}

Json map_of(const Results& results, const LayerMap& map, StepRange rows) {
    DistanceGrid grid = grid_of(results, map.view);
    const std::vector<std::size_t> places =
        rows == StepRange() ? layers_in(grid, map.view) : layers_in_rows(map, rows);
    grid.coarsen(divided_upwards(
        std::ssize(grid.rows),
        std::min(most_columns, divided_upwards(most_cells, std::ssize(places) + 1))));
    const auto layers = collect(places, [&](std::size_t layer) {
        const LayerKey& key = grid.layers[layer];
        Json cells = Json::array();
        for (std::size_t row = 0; row < grid.rows.size(); ++row) {
            cells.push_back(
                distance_code(grid.at(row, layer).measure, grid.at(row, layer).relative));
        }
        return Json{
            {"path", path_to(key.name.text())}, {"role", name_of(key.role)}, {"cells", cells}};
    });
    return {{"layers", layers},
            {"open", map.open},
            {"first", grid.first_step},
            {"stride", grid.steps_per_row},
            {"low", map.range.low},
            {"high", map.range.high},
            {"unit", map.view == LayerView::floors ? " floors" : ""}};
}

}  // namespace

std::string plot_data(const PagePlots& plots) {
    const Results& results = plots.results();
    StepIndex last = 0;
    for (const NamedResults& session : plots.sessions) {
        last = std::max(last, session.results->end_step() - 1);
    }
    const auto nonfinite = results.first_nonfinite();
    const Json data{
        {"last", last},
        {"window", {plots.steps.first, std::min(plots.steps.last, last)}},
        {"nonfinite", nonfinite ? Json(nonfinite->step) : Json()},
        {"parting", results.finding() != nullptr && !results.finding()->is_in_an_output()
                        ? Json(results.focus_step())
                        : Json()},
        {"origin", module_of_origin(results)},
        {"loss", losses_of(results, plots.logged)},
        {"growth", growth_of(plots)},
        {"map", map_of(results, plots.map, plots.rows)}};
    // Only "<" can end a script element, and it can stand only in a string.
    return join(split(data.dump(-1, ' ', false, Json::error_handler_t::replace), '<'), "\\u003c");
}

}  // namespace twinrun

#include "core/view/curves.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/analysis/comparer.h"
#include "core/analysis/paths/module_tree.h"
#include "core/base/collect.h"
#include "core/base/text.h"
#include "core/view/layer_map.h"

namespace twinrun {
namespace {

using Labels = std::vector<std::string>;

std::vector<GrowthPoint> logged_gaps(const Results& results, const SeriesComparison& compared) {
    const auto& in_a = results.runs.front().losses;
    const auto& in_b = results.runs.back().losses;
    const auto a = std::ranges::find(in_a, compared.name_a, &ScalarSeries::name);
    const auto b = std::ranges::find(in_b, compared.name_b, &ScalarSeries::name);
    std::vector<GrowthPoint> gaps;
    for (std::size_t at = 0; a != in_a.end() && b != in_b.end() && at < a->values.size(); ++at) {
        const StepIndex step = a->step_of(at);
        if (const auto twin = b->at(step - results.shift_of(1))) {
            // The comparison knows how many digits each log has printed.
            const bool is_equal = a->values[at] == *twin ||
                                  (!compared.left_out && (!compared.first_difference ||
                                                          step < compared.first_difference->step));
            gaps.push_back({step, is_equal
                                      ? Distance{Measure::equal}
                                      : Distance{Measure::exact, std::abs(a->values[at] - *twin)}});
        }
    }
    return gaps;
}

/// As both runs have it, or as "A's / B's".
std::string shown_setting(const Results& results, const std::string& name) {
    for (const auto& [own_name, a, b, picks_kernels] :
         pair_settings(results.runs.front().info, results.runs.back().info)) {
        if (own_name == name) {
            return a == b ? a.value_or("") : a.value_or("") + " / " + b.value_or("");
        }
    }
    return "";
}

/// Leaves of each value the words that not all of them have. Of "OP=MODE" it leaves the mode.
Labels telling_parts(const std::string& name, const Labels& values) {
    const bool is_kernels = name == "kernels";
    const auto all_words = collect(values, [&](const std::string& value) {
        return split(is_kernels ? join(split(value, ','), " ") : value, ' ');
    });
    return collect(all_words, [&](const Labels& words) {
        Labels own;
        for (const std::string& word : words) {
            const std::string kept = is_kernels ? word.substr(word.find('=') + 1) : word;
            const auto lacks = [&](const Labels& other) {
                return std::ranges::count(other, word) == 0;
            };
            if (std::ranges::any_of(all_words, lacks) && std::ranges::count(own, kept) == 0) {
                own.push_back(kept);
            }
        }
        const std::string text = join(own.empty() ? words : own, " ");
        return is_kernels || name == "command" ? text
                                               : name + ": " + (text.empty() ? "unset" : text);
    });
}

std::size_t count_distinct(const Labels& labels) {
    return std::set(labels.begin(), labels.end()).size();
}

}  // namespace

std::vector<GrowthPoint> curve_of(const Results& results, const LayerKey& key) {
    if (const LogReport* const logs = results.logs()) {
        const auto found =
            std::ranges::find(logs->series, key.name.text(), &SeriesComparison::name_a);
        return found == logs->series.end() ? std::vector<GrowthPoint>()
                                           : logged_gaps(results, *found);
    }
    const DistanceGrid& grid = results.layers;
    LayerMap map;
    MapRow& module = map.rows.emplace_back();
    for (std::size_t layer = 0; layer < grid.layers.size(); ++layer) {
        const LayerKey& own = grid.layers[layer];
        if (own.role == key.role && is_within(own.name.text(), key.name.text())) {
            module.layers.push_back(layer);
            module.has_uncompared |= grid.never_compares(layer);
        }
    }
    if (module.layers.empty()) {
        return {};
    }
    StepIndex step = grid.first_step;
    return collect(map.fold(grid).rows, [&](const CellRow& row) {
        GrowthPoint point{std::exchange(step, step + grid.steps_per_row)};
        (key.role == Role::loss ? point.loss : point.outputs) = row.front().distance();
        return point;
    });
}

std::vector<std::string> legend_labels(const std::vector<NamedResults>& sessions) {
    constexpr std::size_t longest_label = 48;
    Labels names{"experiment", "kernels"};
    for (const NamedResults& session : sessions) {
        for (const Setting& setting : session.results->runs.front().info.settings) {
            names.push_back(setting.name);
        }
    }
    // A setting is added only if it tells more of the sessions apart.
    Labels labels(sessions.size());
    for (const std::string& name : names) {
        Labels longer = telling_parts(name, collect(sessions, [&](const NamedResults& session) {
                                          return shown_setting(*session.results, name);
                                      }));
        for (std::size_t at = 0; at < labels.size(); ++at) {
            longer[at] = labels[at] + (labels[at].empty() ? "" : ", ") + longer[at];
        }
        if (count_distinct(longer) > count_distinct(labels) &&
            std::ranges::max(longer, {}, &std::string::size).size() <= longest_label) {
            labels = std::move(longer);
        }
    }
    return collect(sessions, [&](const NamedResults& session) {
        const std::string& label = labels[&session - sessions.data()];
        const bool needs_name = label.empty() || std::ranges::count(labels, label) > 1;
        return label + (needs_name ? (label.empty() ? "" : ", ") + session.name : "") +
               (session.results->emulated() ? " (emulated)" : "");
    });
}

std::vector<GrowthCurve> growth_curves(const std::vector<NamedResults>& sessions,
                                       std::optional<Series> only) {
    std::vector<GrowthCurve> curves;
    if (sessions.size() > 1) {
        const Series series = only.value_or(default_series(sessions));
        for (const std::string& label : legend_labels(sessions)) {
            curves.push_back({label, &sessions[curves.size()].results->growth, series});
        }
        return curves;
    }
    const Results& results = *sessions.front().results;
    // The layers' outputs stand in for a missing loss, and they are what a floor is drawn for.
    const bool shows_outputs =
        !has_series(results.growth, Series::loss) || !results.floors().floor.empty();
    for (const Series series : all_values<Series>()) {
        if (only ? only == series : series != Series::outputs || shows_outputs) {
            curves.push_back({"", &results.growth, series});
        }
    }
    for (const OtherGrowth& other : results.trials.others) {
        if (other.kind != OtherKind::repeat) {
            curves.push_back({other.label, &other.growth, only.value_or(leading_series(results))});
        }
    }
    std::erase_if(curves,
                  [](const auto& curve) { return !has_series(*curve.points, curve.series); });
    return curves;
}

const ScalarSeries* series_in(const Results& results, std::size_t run, std::string name) {
    const std::vector<ScalarSeries>& all = results.runs[run].losses;
    if (name.empty()) {
        return all.empty() ? nullptr : &all.front();
    }
    if (const LogReport* const logs = results.report ? results.report->logs() : nullptr;
        logs != nullptr && run == 1) {
        const auto pair = std::ranges::find(logs->series, name, &SeriesComparison::name_a);
        name = pair == logs->series.end() ? name : pair->name_b;
    }
    const auto found = std::ranges::find(all, name, &ScalarSeries::name);
    return found == all.end() ? nullptr : &*found;
}

}  // namespace twinrun

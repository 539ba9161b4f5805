#include "core/view/plots.h"

#include <algorithm>

#include "core/base/collect.h"

namespace twinrun {
namespace {

/// The first row in which one of the layers differs, or the number of rows.
std::size_t first_differing_row(const DistanceGrid& grid, const std::vector<std::size_t>& layers) {
    std::size_t row = 0;
    const auto differs = [&](std::size_t layer) {
        return grid.at(row, layer).distance().differs();
    };
    while (row < grid.rows.size() && std::ranges::none_of(layers, differs)) {
        ++row;
    }
    return row;
}

}  // namespace

bool has_plot(const Results& results, Plot plot) {
    switch (plot) {
        case Plot::loss:
            return std::ranges::any_of(results.runs,
                                       [](const RunOverview& run) { return !run.losses.empty(); });
        case Plot::growth:
            return !results.growth.empty();
        case Plot::layers:
            return std::ranges::any_of(all_values<LayerView>(),
                                       [&](LayerView view) { return has_view(results, view); });
        default:
            return !results.runs.empty();
    }
}

void require_plot(const Results& results, Plot plot) {
    if (has_plot(results, plot)) {
        return;
    }
    if (plot == Plot::loss || !results.growth.empty()) {
        throw Error(std::string("This session has no ") +
                    (plot == Plot::loss ? "losses" : "layers") + " to plot.");
    }
    throw Error("The " + name_of(plot) +
                " plot needs steps of two runs; `twinrun compare A B -o S.h5` joins two "
                "recordings.");
}

void require_growth(const Results& results, const std::string& file) {
    if (!has_plot(results, Plot::growth)) {
        throw Error(file + " has no steps of two runs to add to the growth plot.");
    }
}

Series default_series(const std::vector<NamedResults>& sessions) {
    return steadiest_series([&](Series series) {
        return std::ranges::all_of(sessions, [series](const NamedResults& session) {
            return session.results->growth.empty() || has_series(session.results->growth, series);
        });
    });
}

std::string title_of(LayerView view) {
    constexpr auto titles =
        enum_names("Forward, then backward", "Outputs", "Weight gradients", "Weights", "Buffers",
                   "Optimizer state", "Multiples of the floor");
    return std::string(titles.at(static_cast<std::size_t>(view)));
}

const DistanceGrid& grid_of(const Results& results, LayerView view) {
    return view == LayerView::floors ? results.floor_multiples : results.layers;
}

bool shows(LayerView view, Role role) {
    if (view == LayerView::floors) {
        return role != Role::optimizer_state;
    }
    constexpr std::array roles{Role::output_gradient, Role::output, Role::gradient,
                               Role::parameter,       Role::buffer, Role::optimizer_state};
    return role == roles.at(static_cast<std::size_t>(view)) ||
           (view == LayerView::passes && role == Role::output);
}

std::vector<std::size_t> layers_in(const DistanceGrid& grid, LayerView view) {
    std::vector<std::size_t> places;
    for (std::size_t place = 0; place < grid.layers.size(); ++place) {
        if (shows(view, grid.layers[place].role)) {
            places.push_back(place);
        }
    }
    return places;
}

bool has_view(const Results& results, LayerView view) {
    return !layers_in(grid_of(results, view), view).empty();
}

LayerView default_view(const Results& results) {
    if (has_view(results, LayerView::floors)) {
        return LayerView::floors;
    }
    return std::ranges::min(all_values<LayerView>(), {}, [&](LayerView view) {
        const DistanceGrid& grid = grid_of(results, view);
        const auto layers = layers_in(grid, view);
        return std::pair(layers.empty(), first_differing_row(grid, layers));
    });
}

std::span<const JudgedLayer> judged_in(const Results& results, StepIndex step) {
    return std::ranges::equal_range(results.floors().judged, step, {}, &JudgedLayer::step);
}

std::vector<Band> floor_band_of(const Results& results, Series series) {
    return collect(gaps_of(results.floors().floor, series), [](const Gap& floor) {
        return Band{floor.step, floor.distance, floors_allowed * floor.distance};
    });
}

Series series_for_floor(const Results& results) {
    const Finding* const beyond = results.finding();
    if (beyond != nullptr && beyond->phase != Phase::forward) {
        return beyond->phase == Phase::backward ? Series::gradients : Series::weights;
    }
    return has_series(results.growth, Series::outputs) ? Series::outputs : Series::gradients;
}

}  // namespace twinrun

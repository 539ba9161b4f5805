#pragma once

// What can be plotted of a session, for the window and for exports alike.

#include <span>

#include "core/results/growth.h"

namespace twinrun {

TWINRUN_ENUM(Plot, loss, growth, layers, tensor, summary);

bool has_plot(const Results& results, Plot plot);

/// Throws if the results hold nothing for that plot.
void require_plot(const Results& results, Plot plot);

/// For a session that is to join another on the growth plot.
void require_growth(const Results& results, const std::string& file);

/// Which tensors the heat map has rows for.
TWINRUN_ENUM(LayerView, passes, outputs, gradients, weights, buffers, optimizer, floors);

std::string title_of(LayerView view);
bool shows(LayerView view, Role role);

/// The cells that the view draws: distances, or multiples of the floor.
const DistanceGrid& grid_of(const Results& results, LayerView view);

/// The places of its layers in the grid's rows, in the order in which they ran.
std::vector<std::size_t> layers_in(const DistanceGrid& grid, LayerView view);

bool has_view(const Results& results, LayerView view);

/// Multiples of the floor if there are any, and else the first in which a difference shows soonest.
LayerView default_view(const Results& results);

/// The layers that were judged against a floor in that step.
std::span<const JudgedLayer> judged_in(const Results& results, StepIndex step);

/// From the floor up to the most that rounding is allowed. Empty without floors.
std::vector<Band> floor_band_of(const Results& results, Series series);

/// The curve whose floor says the most: that of the first result beyond rounding, or the outputs.
Series series_for_floor(const Results& results);

/// Another session's curves, for the same growth plot.
struct NamedResults {
    std::string name;
    std::shared_ptr<const Results> results;
};

/// The steadiest series that all of them have.
Series default_series(const std::vector<NamedResults>& sessions);

}  // namespace twinrun

#pragma once

#include "core/view/layer_map.h"

namespace twinrun {

/// What a page draws.
struct PagePlots {
    /// The one that the page is about, then others for the divergence plot.
    std::vector<NamedResults> sessions;
    std::optional<Series> series;
    std::vector<LayerKey> curves;
    LayerMap map;
    StepRange steps;     ///< Those that are in view at first.
    std::string logged;  ///< The series to show in place of the loss.
    StepRange rows;      ///< Of the map.

    [[nodiscard]] const Results& results() const { return *sessions.front().results; }
};

/// What report.js draws, as JSON that can stand inside a script element.
std::string plot_data(const PagePlots& plots);

}  // namespace twinrun

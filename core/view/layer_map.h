#pragma once

// The heat map's rows. A folded module has one row for all that it holds, with the worst of their
// distances, so that folding never hides a difference.

#include <set>

#include "core/view/plots.h"

namespace twinrun {

/// The paths of the modules that are unfolded.
using OpenModules = std::set<std::string, std::less<>>;

/// Among open modules, this stands for all of them.
constexpr std::string_view every_module = "*";

/// Unfolds all that holds the name, so that it has a row of its own.
void open_path_to(OpenModules& open, std::string_view name);

/// The two ends of the colour scale. Both are above 0.
struct DistanceRange {
    double low = 1e-8;
    double high = 1;

    bool operator==(const DistanceRange&) const = default;
};

/// What is left empty is chosen by the results.
struct MapChoice {
    std::optional<LayerView> view;
    std::optional<OpenModules> open;
    std::optional<DistanceRange> range;
};

struct MapRow {
    LayerKey key;                     ///< Its name is that of a layer or of a folded module.
    std::vector<std::size_t> layers;  ///< Their places in the grid of the view.
    bool is_folded = false;
    bool has_uncompared =
        false;  ///< It holds a layer that was never compared, so it is never equal.

    bool operator==(const MapRow&) const = default;
};

struct LayerMap {
    LayerMap() = default;

    /// By default, it is unfolded as deep as a few dozen rows allow and along the path to the
    /// origin, and its colours span the distances that occur.
    LayerMap(const Results& results, const MapChoice& choice);

    /// Turns distances of the view's layers into distances of the rows.
    [[nodiscard]] DistanceGrid fold(const DistanceGrid& grid) const;

    /// The row that shows that layer, by itself or within a module.
    [[nodiscard]] std::optional<std::size_t> row_of(const LayerKey& layer) const;

    LayerView view = LayerView::passes;
    OpenModules open;
    DistanceRange range;
    std::vector<MapRow> rows;  ///< In the order in which they ran.
};

/// The module in which the runs part, or else part by more than rounding. Empty without one.
std::string module_of_origin(const Results& results);

/// Of those layers, the one to look at for a module in that step: the module's own output if that
/// differs or nothing does, and else the one that differs most.
LayerKey layer_for(std::string_view module, const DistanceGrid& grid,
                   std::span<const std::size_t> layers, StepIndex step);

/// The layers that those rows of the heat map stand for, in the order in which they ran.
std::vector<std::size_t> layers_in_rows(const LayerMap& map, StepRange rows);

}  // namespace twinrun

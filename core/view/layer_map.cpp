#include "core/view/layer_map.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/paths/module_tree.h"
#include "core/base/collect.h"
#include "core/trace/ranks.h"

namespace twinrun {
namespace {

using Places = std::vector<std::size_t>;

/// Opens one whole level after the other, so that like modules look alike.
OpenModules open_while_readable(const DistanceGrid& grid, const Places& layers) {
    constexpr std::size_t too_few = 8;
    constexpr std::size_t too_many = 33;
    ModuleTree tree;
    for (const std::size_t layer : layers) {
        tree.add(grid.layers[layer].name.text());
    }
    OpenModules open;
    std::vector<ModuleTree::Id> level = tree[ModuleTree::root].children;
    for (std::size_t shown = level.size(); !level.empty();) {
        std::vector<ModuleTree::Id> next;
        // A module's further calls and outputs are no reason to unfold it.
        std::erase_if(level, [&](ModuleTree::Id id) {
            return std::ranges::none_of(
                tree[id].children, [&](ModuleTree::Id child) { return tree[child].is_module; });
        });
        for (const ModuleTree::Id id : level) {
            next.insert(next.end(), tree[id].children.begin(), tree[id].children.end());
        }
        if (shown >= too_few && shown + next.size() >= too_many) {
            break;
        }
        for (const ModuleTree::Id id : level) {
            open.insert(tree[id].path);
        }
        shown += next.size();
        level = std::move(next);
    }
    return open;
}

/// To one significant digit, by `std::floor` or `std::ceil`.
double rounded(double value, double (*round)(double)) {
    const double unit = std::pow(10, std::floor(std::log10(value)));
    return round(value / unit) * unit;
}

/// The lowest hundredth is left out, so that a few tiny distances do not take most of the colours.
DistanceRange range_of(const DistanceGrid& grid, const Places& layers) {
    constexpr std::size_t sample_size = 100'000;
    const std::size_t stride = (grid.rows.size() * layers.size() / sample_size) | 1U;
    std::vector<double> sample;
    double high = 0;
    for (std::size_t row = 0, seen = 0; row < grid.rows.size(); ++row) {
        for (const std::size_t layer : layers) {
            if (const double distance = grid.at(row, layer).relative;
                distance > 0 && std::isfinite(distance)) {
                high = std::max(high, distance);
                if (seen++ % stride == 0) {
                    sample.push_back(distance);
                }
            }
        }
    }
    if (sample.empty()) {
        return {};
    }
    const auto low = sample.begin() + std::ssize(sample) / 100;
    std::ranges::nth_element(sample, low);
    return {rounded(std::min(*low, high / 4), std::floor), rounded(high, std::ceil)};
}

std::string_view shown_as(std::string_view name, const OpenModules& open) {
    const auto path = path_to(name);
    return *std::find_if(path.begin(), path.end() - 1,
                         [&](std::string_view module) { return !open.contains(module); });
}

}  // namespace

void open_path_to(OpenModules& open, std::string_view name) {
    for (const std::string_view module : path_to(name)) {
        if (module != name) {
            open.emplace(module);
        }
    }
}

LayerMap::LayerMap(const Results& results, const MapChoice& choice)
    : view(choice.view ? *choice.view : default_view(results)) {
    const DistanceGrid& grid = grid_of(results, view);
    const Places layers = layers_in(grid, view);
    open = choice.open ? *choice.open : open_while_readable(grid, layers);
    if (!choice.open) {
        open_path_to(open, module_of_origin(results));
    }
    if (open.erase(std::string(every_module)) > 0) {
        for (const LayerKey& key : grid.layers) {
            open_path_to(open, key.name.text());
        }
    }
    constexpr DistanceRange floors{1, 100};
    if (choice.range) {
        range = *choice.range;
    } else {
        range = view == LayerView::floors ? floors : range_of(grid, layers);
    }

    std::unordered_map<LayerKey, std::size_t> places;
    for (const std::size_t layer : layers) {
        const LayerKey& own = grid.layers[layer];
        const LayerKey key{LayerName(Symbol(shown_as(own.name.text(), open))), own.role};
        const auto [place, is_new] = places.try_emplace(key, rows.size());
        MapRow& row = is_new ? rows.emplace_back(MapRow{key}) : rows[place->second];
        row.layers.push_back(layer);
        row.is_folded |= key != own;
        row.has_uncompared |= grid.never_compares(layer);
    }
}

DistanceGrid LayerMap::fold(const DistanceGrid& grid) const {
    DistanceGrid folded{grid.first_step, grid.steps, grid.steps_per_row,
                        collect(rows, &MapRow::key),
                        std::vector(grid.rows.size(), CellRow(rows.size()))};
    for (std::size_t step = 0; step < grid.rows.size(); ++step) {
        for (std::size_t row = 0; row < rows.size(); ++row) {
            Cell worst;
            for (const std::size_t layer : rows[row].layers) {
                worst.merge(grid.at(step, layer));
            }
            if (worst.measure != Measure::equal || !rows[row].has_uncompared) {
                folded.rows[step][row] = worst;
            }
        }
    }
    return folded;
}

std::optional<std::size_t> LayerMap::row_of(const LayerKey& layer) const {
    const LayerKey key{LayerName(Symbol(shown_as(layer.name.text(), open))), layer.role};
    const auto found = std::ranges::find(rows, key, &MapRow::key);
    return found == rows.end() ? std::nullopt : std::optional<std::size_t>(found - rows.begin());
}

std::string module_of_origin(const Results& results) {
    const Finding* const finding = results.focus();
    if (finding != nullptr && finding->is_beyond_rounding()) {
        return finding->evidence.excess.layer;
    }
    return finding == nullptr || finding->module.empty() ? ""
                                                         : name_on(finding->rank, finding->module);
}

LayerKey layer_for(std::string_view module, const DistanceGrid& grid,
                   std::span<const std::size_t> layers, StepIndex step) {
    const auto merit = [&](std::size_t layer) {
        const Cell cell = grid.in_step(step, layer);
        const LayerKey& key = grid.layers[layer];
        const bool is_own = key.name.text() == module;
        return std::tuple(cell.distance().differs(), is_own, is_own && key.role == Role::output,
                          cell.distance().severity());
    };
    return grid.layers[std::ranges::max(layers, {}, merit)];
}

std::vector<std::size_t> layers_in_rows(const LayerMap& map, StepRange rows) {
    std::vector<std::size_t> layers;
    for (std::int64_t row = rows.first; row <= rows.last && row < std::ssize(map.rows); ++row) {
        layers.insert(layers.end(), map.rows[row].layers.begin(), map.rows[row].layers.end());
    }
    std::ranges::sort(layers);
    return layers;
}

}  // namespace twinrun

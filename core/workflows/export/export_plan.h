#pragma once

#include <filesystem>

#include "core/tensors/tensor_difference.h"
#include "core/view/layer_map.h"

namespace twinrun {

/// In pixels of 1/96 inch.
struct FigureSize {
    int width = 0;
    int height = 0;

    bool operator==(const FigureSize&) const = default;
};

/// What to export. What is left empty is chosen by the session.
struct ExportPlan {
    std::filesystem::path session;
    std::filesystem::path output;
    Plot plot = Plot::summary;
    std::optional<FigureSize> size;
    StepRange steps;

    std::vector<std::filesystem::path> others;  ///< More sessions for the growth plot.
    std::optional<Series> series;
    std::vector<LayerKey> curves;  ///< Layers and series for the growth plot.
    std::string logged;            ///< The series that a figure shows in place of the loss.
    MapChoice map;
    StepRange rows;  ///< Of the heat map.

    std::optional<StepIndex> step;
    std::optional<std::string> layer;
    std::optional<Role> role;
    std::optional<std::int64_t> plane;
    DifferenceKind difference = DifferenceKind::ulps;

    /// Takes an option of `twinrun export` by its name, such as "size" or "with".
    void set(const std::string& option, const std::string& value);

    /// As NAME=VALUE, for the program that draws.
    [[nodiscard]] std::vector<std::string> to_arguments() const;
    static ExportPlan from_arguments(std::span<const std::string> arguments);
};

FigureSize default_size(Plot plot);
FigureSize smallest_size(Plot plot);
constexpr int largest_side = 5000;

}  // namespace twinrun

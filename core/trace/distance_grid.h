#pragma once

// The distance of every layer in a range of steps: what the heat map draws.

#include <unordered_map>

#include "core/trace/distance.h"

namespace twinrun {

/// A Distance in half the memory.
struct Cell {
    Measure measure = Measure::none;
    float absolute = 0;
    float relative = 0;

    [[nodiscard]] Distance distance() const { return {measure, absolute, relative}; }

    /// Takes the worse of the two, so that a merged cell is equal only if all of its parts are.
    void merge(const Cell& other);

    bool operator==(const Cell&) const = default;
};

/// A cell for each layer. It may end early: layers that appear later have no cell in it.
using CellRow = std::vector<Cell>;

void merge_into(CellRow& row, const CellRow& other);

struct DistanceGrid {
    StepIndex first_step = 0;
    std::int64_t steps = 0;
    std::int64_t steps_per_row = 1;  ///< The last row may hold fewer.
    std::vector<LayerKey> layers;    ///< In the order in which they first ran.
    std::vector<CellRow> rows;

    [[nodiscard]] Cell at(std::size_t row, std::size_t layer) const {
        return layer < rows[row].size() ? rows[row][layer] : Cell{};
    }

    /// The cell that covers that step. It is empty for a step outside the grid.
    [[nodiscard]] Cell in_step(StepIndex step, std::size_t layer) const {
        const bool is_inside = step >= first_step && step < first_step + steps;
        return is_inside ? at((step - first_step) / steps_per_row, layer) : Cell{};
    }

    /// True for a layer that could not be read, or that only one run has.
    [[nodiscard]] bool never_compares(std::size_t layer) const;

    /// Merges each `factor` rows into one.
    void coarsen(std::int64_t factor);
};

/// The most rows to hold in memory at once, for that number of layers.
constexpr std::int64_t most_rows_of(std::size_t layers) {
    constexpr std::size_t most_cells = 4'000'000;
    return std::clamp<std::int64_t>(most_cells / (layers + 1), 64, 2048);
}

/// Turns each step's distances into a row, and gives each layer its place in all rows.
class RowMaker {
public:
    CellRow row_of(const std::vector<LayerDistance>& distances);
    [[nodiscard]] const std::vector<LayerKey>& layers() const { return layers_; }

private:
    std::vector<LayerKey> layers_;
    std::unordered_map<LayerKey, std::size_t> places_;
};

/// Appends a step. When the grid is full, rows are merged, so that its size stays bounded.
void append_step(DistanceGrid& grid, StepIndex step, const CellRow& row);

}  // namespace twinrun

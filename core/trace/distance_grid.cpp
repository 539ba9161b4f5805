#include "core/trace/distance_grid.h"

#include <algorithm>
#include <cmath>

namespace twinrun {

void Cell::merge(const Cell& other) {
    // A difference of known size says more than one of unknown size.
    const auto [lesser, greater] = std::minmax(measure, other.measure);
    measure = greater == Measure::unmeasured && lesser > Measure::equal ? lesser : greater;
    const bool is_known = measure != Measure::unmeasured;
    absolute = is_known ? std::fmax(absolute, other.absolute) : NAN;
    relative = is_known ? std::fmax(relative, other.relative) : NAN;
}

void merge_into(CellRow& row, const CellRow& other) {
    row.resize(std::max(row.size(), other.size()));
    for (std::size_t layer = 0; layer < other.size(); ++layer) {
        row[layer].merge(other[layer]);
    }
}

bool DistanceGrid::never_compares(std::size_t layer) const {
    return std::ranges::all_of(rows, [layer](const CellRow& row) {
        return layer >= row.size() || row[layer].measure == Measure::none;
    });
}

void DistanceGrid::coarsen(std::int64_t factor) {
    std::vector<CellRow> merged((rows.size() + factor - 1) / factor);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        merge_into(merged[row / factor], rows[row]);
    }
    rows = std::move(merged);
    steps_per_row *= factor;
}

CellRow RowMaker::row_of(const std::vector<LayerDistance>& distances) {
    CellRow row(layers_.size());
    for (const auto& [key, distance] : distances) {
        const auto [place, is_new] = places_.try_emplace(key, layers_.size());
        if (is_new) {
            layers_.push_back(key);
            row.emplace_back();
        }
        // A layer that a step records twice shows its first difference.
        if (Cell& cell = row[place->second]; !cell.distance().differs()) {
            cell = {distance.measure, static_cast<float>(distance.absolute),
                    static_cast<float>(distance.relative)};
        }
    }
    return row;
}

void append_step(DistanceGrid& grid, StepIndex step, const CellRow& row) {
    if (grid.steps == 0) {
        grid.first_step = step;
    } else if (grid.steps % (2 * grid.steps_per_row) == 0 &&
               std::ssize(grid.rows) >= most_rows_of(row.size()) / 2) {
        grid.coarsen(2);
    }
    grid.rows.resize(grid.steps++ / grid.steps_per_row + 1);
    merge_into(grid.rows.back(), row);
}

}  // namespace twinrun

#pragma once

#include <qcustomplot.h>

#include "core/trace/distance_grid.h"
#include "ui/shades.h"

namespace twinrun::ui {

/// Draws layers × steps as an image. It holds coarse distances for all steps, so that a pan or a
/// zoom never waits, and uses fine distances for the steps in view once they have been read.
class HeatMap final : public QCPAbstractItem {
public:
    /// The grids' layers are the rows, from the top.
    HeatMap(QCustomPlot* plot, DistanceGrid all_steps, Decades decades);

    /// Moves the ring from the first difference to that step and row, or hides it if empty.
    void set_ring(std::optional<QPointF> cell) { ring_ = cell; }

    void set_fine_distances(DistanceGrid distances);

    [[nodiscard]] bool has_non_finite() const;

    /// Returns the finest known distance at that cell, and the number of steps that it covers.
    [[nodiscard]] std::pair<Distance, std::int64_t> distance_at(StepIndex step,
                                                                std::size_t row) const;

    /// The step and row of the first cell that differs.
    [[nodiscard]] std::optional<QPointF> first_differing_cell() const;

    double selectTest(const QPointF& /*position*/, bool /*only_selectable*/,
                      QVariant* /*details*/) const override {
        return -1;
    }

protected:
    void draw(QCPPainter* painter) override;

private:
    struct Sheet {
        StepIndex first_step = 0;
        std::int64_t steps = 0;
        std::int64_t steps_per_column = 1;
        std::vector<std::vector<Cell>> cells;    ///< Indexed [column][row].
        std::vector<std::vector<Shade>> shades;  ///< Indexed [column][row].

        [[nodiscard]] bool has(StepIndex step) const {
            return step >= first_step && step < first_step + steps;
        }
        [[nodiscard]] std::size_t column_of(StepIndex step) const {
            return (step - first_step) / steps_per_column;
        }
        [[nodiscard]] std::optional<QPointF> first_difference() const;
    };

    [[nodiscard]] Sheet sheet_of(DistanceGrid grid) const;
    [[nodiscard]] std::vector<Shade> worst_in(StepRange steps) const;
    [[nodiscard]] QImage render(QSize pixels) const;

    std::size_t rows_;
    Decades decades_;
    std::optional<std::optional<QPointF>> ring_;
    Sheet coarse_;
    Sheet fine_;
};

}  // namespace twinrun::ui

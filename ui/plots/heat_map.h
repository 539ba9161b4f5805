#pragma once

#include <qcustomplot.h>

#include "core/trace/distance_grid.h"
#include "ui/shades.h"

namespace twinrun::ui {

/// Layers × steps as an image. It has coarse distances for all steps and, once they have been read,
/// finer ones for those in view, so that a pan or a zoom never waits.
class HeatMap final : public QCPAbstractItem {
public:
    /// `layers` are the places in the grid that get a row, from the top.
    HeatMap(QCustomPlot* plot, const DistanceGrid& all_steps, std::vector<std::size_t> layers);

    void set_closer(const DistanceGrid& distances);

    [[nodiscard]] const Decades& decades() const { return decades_; }
    [[nodiscard]] bool has_non_finite() const { return has_non_finite_; }

    /// The finest that is known, and how many steps it stands for.
    [[nodiscard]] std::pair<Distance, std::int64_t> distance_at(StepIndex step,
                                                                std::size_t row) const;

    /// The step and row of the first cell that differs.
    [[nodiscard]] std::optional<QPointF> birthplace() const;

    double selectTest(const QPointF& /*position*/, bool /*only_selectable*/,
                      QVariant* /*details*/) const override {
        return -1;
    }

protected:
    void draw(QCPPainter* painter) override;

private:
    /// A grid's cells for the rows shown.
    struct Sheet {
        StepIndex first_step = 0;
        std::int64_t steps = 0;
        std::int64_t steps_per_column = 1;
        std::vector<std::vector<Cell>> cells;    ///< By column.
        std::vector<std::vector<Shade>> shades;  ///< By column.

        [[nodiscard]] bool has(StepIndex step) const {
            return step >= first_step && step < first_step + steps;
        }
        [[nodiscard]] std::size_t column_of(StepIndex step) const {
            return (step - first_step) / steps_per_column;
        }
        [[nodiscard]] std::optional<QPointF> first_difference() const;
    };

    [[nodiscard]] Sheet sheet_of(const DistanceGrid& grid) const;
    [[nodiscard]] std::vector<Shade> worst_in(StepRange steps) const;
    [[nodiscard]] QImage render(QSize pixels) const;

    std::vector<std::size_t> layers_;
    Decades decades_;
    bool has_non_finite_ = false;
    Sheet coarse_;
    Sheet closer_;
};

}  // namespace twinrun::ui

#pragma once

#include "ui/plots/heat_map.h"
#include "ui/plots/step_plot.h"

namespace twinrun::ui {

/// The relative distance of each layer or folded module at each step, in the order they ran.
class LayersPlot final : public StepPlot {
public:
    explicit LayersPlot(QWidget* parent = nullptr);

    void show_fine_distances(const DistanceGrid& distances);
    void mark_layer(const std::optional<LayerKey>& layer);
    void reset_zoom() override;

    /// Returns the row at that coordinate of the vertical axis, or null.
    [[nodiscard]] const MapRow* row_at(double row) const;

    /// The rows in view, or the default range if those are all.
    [[nodiscard]] StepRange visible_rows() const;
    void show_rows(StepRange rows);

    /// Pans to the row that `mark_layer` has marked, if that is out of view.
    void show_marked_row();

    /// Sets the width to which layer names beside the axis are shortened.
    void set_name_width(int pixels) { name_width_ = pixels; }

protected:
    void wheelEvent(QWheelEvent* event) override;

private:
    class NameTicker;

    bool add_input(const PlotInput& input) override;
    [[nodiscard]] QString tooltip_at(QPoint position) const override;
    [[nodiscard]] bool has_room_for_notes() const override { return false; }
    [[nodiscard]] bool is_in_floors() const { return layers_.view == LayerView::floors; }
    [[nodiscard]] QCPRange all_rows() const;
    [[nodiscard]] std::optional<QPointF> cell_of(const Finding* finding) const;

    LayerMap layers_;
    int name_width_ = 96;
    QPointer<HeatMap> map_;
    QPointer<QCPItemLine> marker_;
};

}  // namespace twinrun::ui

#pragma once

#include "ui/plots/heat_map.h"
#include "ui/plots/step_plot.h"

namespace twinrun::ui {

/// The relative distance of each layer at each step, with layers in the order they ran.
class LayersPlot final : public StepPlot {
public:
    explicit LayersPlot(QWidget* parent = nullptr);

    void show_fine_distances(const DistanceGrid& distances);
    void mark_layer(const std::optional<LayerKey>& layer);
    void reset_zoom() override;

    /// Returns the layer at that coordinate of the vertical axis, if there is one.
    [[nodiscard]] std::optional<LayerKey> layer_at(double row) const;

    /// Sets the width to which layer names beside the axis are shortened.
    void set_name_width(int pixels) { name_width_ = pixels; }

protected:
    void wheelEvent(QWheelEvent* event) override;

private:
    class NameTicker;

    bool add_input(const PlotInput& input) override;
    [[nodiscard]] QString tooltip_at(QPoint position) const override;
    [[nodiscard]] bool has_room_for_notes() const override { return false; }
    [[nodiscard]] QCPRange all_rows() const;
    [[nodiscard]] std::optional<QPointF> cell_of(const Beyond* beyond) const;

    std::vector<LayerKey> rows_;
    bool is_in_floors_ = false;
    int name_width_ = 96;
    QPointer<HeatMap> map_;
    QPointer<QCPItemLine> marker_;
};

}  // namespace twinrun::ui

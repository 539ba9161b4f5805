#pragma once

#include <QWidget>
#include <array>

#include "core/workflows/export/export_plan.h"

class QSplitter;

namespace twinrun::ui {

class ChoiceMenu;
class LayersPlot;
class SessionView;
class StepPlot;
struct PlotInput;

/// The loss, the divergence and the layers, on one step axis with one cursor.
class PlotsPanel final : public QWidget {
public:
    explicit PlotsPanel(SessionView& view);

    /// Sets the plan's steps, curves, rows and colours to those that are shown.
    void fill_in_export(ExportPlan& plan) const;

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void add_actions();
    void connect_plots();
    void offer_choices();
    void show_results();
    void show_layers();
    void arrange_plots();
    /// Heights that the user has dragged stay, until a session needs the other arrangement.
    void share_out_heights(bool favours_the_loss);
    void show_context_menu(StepPlot* plot, QPoint position);
    void pick_row(StepIndex step, double row);
    void toggle_maximised(StepPlot* plot);
    [[nodiscard]] PlotInput input() const;
    void show_cursor();
    void mark_layer();
    void zoom(double factor);
    void refine_heat_map();
    [[nodiscard]] std::optional<Series> series() const;

    SessionView* view_;
    LayersPlot* layers_;
    std::array<StepPlot*, 3> plots_;
    QWidget* profile_;
    QSplitter* splitter_;
    StepPlot* maximised_ = nullptr;
    std::string logged_;  ///< The series that stands in for the loss, or empty.
    ChoiceMenu* series_ = nullptr;
    QWidget* series_button_ = nullptr;
    ChoiceMenu* layer_view_ = nullptr;
    std::optional<bool> favours_the_loss_;
    bool is_showing_results_ = false;
    StepIndex cursor_ = 0;
};

}  // namespace twinrun::ui

#include "ui/plots/plots_panel.h"

#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/panels/layer_profile.h"
#include "ui/plots/growth_plot.h"
#include "ui/plots/layers_plot.h"
#include "ui/plots/loss_plot.h"
#include "ui/plots/read_out.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {

PlotsPanel::PlotsPanel(SessionView& view)
    : view_(&view),
      layers_(new LayersPlot(this)),
      plots_{new LossPlot(this), new GrowthPlot(this), layers_},
      profile_(make_layer_profile(view, "only_step")) {
    auto* layout = make_layout<QVBoxLayout>(this, {}, 1);
    layout->addWidget(profile_, 1);
    layout->addWidget(plots_[0], 24);
    layout->addWidget(plots_[1], 34);
    layout->addWidget(plots_[2], 42);
    layout->addWidget(make_read_out(view));
    layers_->xAxis->setLabel(tr("Step"));
    add_actions();
    connect_plots();

    connect(&view, &SessionView::results_changed, this, &PlotsPanel::show_results);
    connect(&view, &SessionView::step_changed, this, &PlotsPanel::show_cursor);
    connect(&view, &SessionView::selection_changed, this, &PlotsPanel::mark_layer);
    connect(&view, &SessionView::fine_distances_read, layers_, &LayersPlot::show_fine_distances);
    show_results();
}

void PlotsPanel::add_actions() {
    add_action(this, "zoom_in", tr("Zoom &In"), Qt::CTRL | Qt::Key_Plus, [this] {
        zoom(0.5);
    })->setShortcuts({Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal});
    add_action(this, "zoom_out", tr("Zoom &Out"), Qt::CTRL | Qt::Key_Minus, [this] { zoom(2); });
    add_action(this, "reset_zoom", tr("Show &All Steps"), Qt::CTRL | Qt::Key_0,
               [this] { layers_->reset_zoom(); });

    QStringList titles{tr("Automatic")};
    for (const Series series : all_values<Series>()) {
        titles << to_qt(name_of(series));
        titles.back()[0] = titles.back()[0].toUpper();
    }
    series_ = new ChoiceMenu(this, "series", tr("&Divergence Of"), titles, Qt::Key_G);
    series_button_ = series_->make_button(this);
    plots_[1]->put_beside_title(series_button_);
    connect(series_, &ChoiceMenu::chosen, this, &PlotsPanel::show_results);

    titles.clear();
    for (const LayerView view : all_values<LayerView>()) {
        titles << to_qt(title_of(view));
    }
    layer_view_ = new ChoiceMenu(this, "layer_view", tr("&Heat Map Of"), titles, Qt::Key_H);
    layers_->put_beside_title(layer_view_->make_button(this));
    connect(layer_view_, &ChoiceMenu::chosen, this, [this] {
        layer_view_was_chosen_ = true;
        show_results();
    });
}

void PlotsPanel::connect_plots() {
    for (const StepPlot* plot : plots_) {
        // Every plot gets the same left margin, so that their step axes line up.
        plot->axisRect()->setAutoMargins(QCP::msAll & ~QCP::MarginSides(QCP::msLeft));
        plot->axisRect()->setMargins({130, 0, 0, 0});
        connect(plot, &StepPlot::picked, this, [this, plot](StepIndex step, double row) {
            if (const auto layer = plot == layers_ ? layers_->layer_at(row) : std::nullopt) {
                view_->select_layer(step, *layer);
            } else {
                view_->select_step(step);
            }
        });
        connect(plot->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
                [this, plot] {
                    for (StepPlot* other : plots_) {
                        if (!is_showing_results_) {
                            other->xAxis->setRange(plot->xAxis->range());
                            other->replot(QCustomPlot::rpQueuedReplot);
                        }
                    }
                });
    }
    connect(layers_->xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
            &PlotsPanel::refine_heat_map);
}

std::optional<Series> PlotsPanel::series() const {
    const int choice = series_->current();
    return choice == 0 ? std::nullopt : std::optional(static_cast<Series>(choice - 1));
}

void PlotsPanel::offer_choices() {
    const Results nothing;
    const Results& results = view_->results() != nullptr ? *view_->results() : nothing;
    for (const Series series : all_values<Series>()) {
        series_->entry(static_cast<int>(series) + 1)
            ->setEnabled(has_series(results.growth, series));
    }
    if (view_->results() != nullptr && !series_->entry(series_->current())->isEnabled()) {
        series_->set_current(0);
    }
    series_button_->setVisible(series() || view_->sessions().size() > 1);

    for (const LayerView view : all_values<LayerView>()) {
        layer_view_->entry(static_cast<int>(view))->setEnabled(has_view(results, view));
    }
    layer_view_was_chosen_ &= layer_view_->entry(layer_view_->current())->isEnabled();
    if (!layer_view_was_chosen_) {
        layer_view_->set_current(static_cast<int>(default_view(results)));
    }
}

void PlotsPanel::show_results() {
    offer_choices();
    const Results* const results = view_->results();
    // A curve of one point says nothing, so a one-step session shows the layer profile instead.
    const bool has_one_step = results != nullptr && !view_->is_live() && results->steps() == 1 &&
                              view_->sessions().size() == 1 && results->report &&
                              results->kind() != RunKind::log;
    const bool is_log = results != nullptr && results->kind() == RunKind::log;
    plots_[1]->xAxis->setLabel(is_log ? tr("Step") : "");
    profile_->setVisible(has_one_step);
    const PlotInput input{view_->sessions(), series(),
                          static_cast<LayerView>(layer_view_->current()), view_->is_live()};
    // Unlink the step axes during the update. Otherwise a plot that still has the old steps would
    // clamp the updated ones to its range.
    const QScopedValueRollback showing(is_showing_results_, true);
    for (StepPlot* plot : plots_) {
        plot->show_input(input);
        plot->setVisible(
            !has_one_step &&
            (plot != plots_[0] || results == nullptr || has_plot(*results, Plot::loss)) &&
            (plot != layers_ || !is_log));
        plot->show_cursor(view_->step());
    }
    mark_layer();
    refine_heat_map();
}

void PlotsPanel::show_cursor() {
    const StepIndex step = view_->step();
    if (std::exchange(cursor_, step) != step && !layers_->visible_steps().contains(step)) {
        const double width = layers_->xAxis->range().size();
        layers_->xAxis->setRange(static_cast<double>(step), width, Qt::AlignCenter);
    }
    for (StepPlot* plot : plots_) {
        plot->show_cursor(step);
    }
}

void PlotsPanel::mark_layer() {
    const auto layer = view_->layer();
    layers_->mark_layer(layer ? std::optional(view_->detail()->layers[*layer].key) : std::nullopt);
}

void PlotsPanel::zoom(double factor) {
    const bool has_cursor = layers_->visible_steps().contains(view_->step());
    layers_->xAxis->scaleRange(
        factor, has_cursor ? static_cast<double>(view_->step()) : layers_->xAxis->range().center());
}

void PlotsPanel::refine_heat_map() {
    if (const StepRange steps = layers_->visible_steps(); layers_->is_zoomed()) {
        view_->request_fine_distances({steps.first - 1, steps.last + 1});
    }
}

void PlotsPanel::fill_in_export(ExportPlan& plan) const {
    if (layers_->is_zoomed()) {
        plan.steps = layers_->visible_steps();
    }
    plan.series = series();
    if (layer_view_->entry(layer_view_->current())->isEnabled()) {
        plan.view = static_cast<LayerView>(layer_view_->current());
    }
}

void PlotsPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        // The redraw is queued, because the plots get the new palette after this panel does.
        QMetaObject::invokeMethod(this, &PlotsPanel::show_results, Qt::QueuedConnection);
    }
}

}  // namespace twinrun::ui

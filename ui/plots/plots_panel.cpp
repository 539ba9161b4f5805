#include "ui/plots/plots_panel.h"

#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/panels/layer_profile.h"
#include "ui/plots/growth_plot.h"
#include "ui/plots/layers_plot.h"
#include "ui/plots/loss_plot.h"
#include "ui/plots/plot_menus.h"
#include "ui/plots/read_out.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {

PlotsPanel::PlotsPanel(SessionView& view)
    : view_(&view),
      layers_(new LayersPlot(this)),
      plots_{new LossPlot(this), new GrowthPlot(this), layers_},
      profile_(make_layer_profile(view, "only_step")),
      splitter_(new QSplitter(Qt::Vertical, this)) {
    for (StepPlot* plot : plots_) {
        splitter_->addWidget(plot);
    }
    splitter_->setObjectName("plots");
    share_out_heights(false);
    auto* layout = make_layout<QVBoxLayout>(this, {}, 1);
    layout->addWidget(profile_, 1);
    layout->addWidget(splitter_, 1);
    layout->addWidget(make_read_out(view, *this));
    add_actions();
    connect_plots();

    connect(&view, &SessionView::results_changed, this, &PlotsPanel::show_results);
    connect(&view.map(), &ModelMap::layers_changed, this, &PlotsPanel::show_layers);
    connect(&view.map(), &ModelMap::curves_changed, this, &PlotsPanel::show_results);
    connect(&view, &SessionView::step_changed, this, &PlotsPanel::show_cursor);
    connect(&view, &SessionView::selection_changed, this, [this] {
        mark_layer();
        layers_->show_marked_row();
    });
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
    connect(layer_view_, &ChoiceMenu::chosen, this,
            [this](int view) { view_->map().choose_view(static_cast<LayerView>(view)); });
    add_action(this, "colour_range", tr("&Colour Range…"), Qt::Key_R,
               [this] { ask_for_colour_range(this, view_->map()); });
    add_action(this, "maximise", tr("&Maximise or Restore the Plot"), Qt::Key_M, [this] {
        auto* const pointed = std::ranges::find_if(plots_, &QWidget::underMouse);
        toggle_maximised(pointed == plots_.end() ? layers_ : *pointed);
    });
    add_action(this, "unpin_curves", tr("&Unpin All Curves"), Qt::SHIFT | Qt::Key_K,
               [this] { view_->map().clear_curves(); });
}

void PlotsPanel::share_out_heights(bool favours_the_loss) {
    if (std::exchange(favours_the_loss_, favours_the_loss) != favours_the_loss) {
        splitter_->setSizes(favours_the_loss ? QList{5600, 2200, 2200} : QList{1800, 4600, 3600});
    }
}

void PlotsPanel::toggle_maximised(StepPlot* plot) {
    maximised_ = maximised_ == nullptr ? plot : nullptr;
    arrange_plots();
}

void PlotsPanel::pick_row(StepIndex step, double row) {
    const MapRow* const picked = layers_->row_at(row);
    const DistanceGrid& grid = grid_of(*view_->results(), view_->map().layers().view);
    if (picked != nullptr) {
        view_->select_layer(step, layer_for(picked->key.name.text(), grid, picked->layers, step));
    }
}

void PlotsPanel::show_context_menu(StepPlot* plot, QPoint position) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const MapRow* const row = layers_->row_at(layers_->yAxis->pixelToCoord(position.y()));
    if (plot == layers_ && row != nullptr && view_->results() != nullptr) {
        add_row_actions(*menu, *row, view_->map());
    } else if (view_->results() != nullptr) {
        add_series_actions(*menu, *view_->results(), view_->map(), [this](const std::string& name) {
            logged_ = name;
            show_results();
        });
    }
    menu->addSeparator();
    menu->addAction(maximised_ == nullptr ? tr("Maximise This Plot") : tr("Show All Plots"), this,
                    [this, plot] { toggle_maximised(plot); });
    menu->addAction(findChild<QAction*>("reset_zoom"));
    menu->addMenu(plot == layers_ ? layer_view_ : series_);
    menu->addAction(findChild<QAction*>(plot == layers_ ? "colour_range" : "unpin_curves"));
    menu->popup(plot->mapToGlobal(position));
}

void PlotsPanel::connect_plots() {
    // The plot is rebuilt by this, so it must wait until the click has been handled.
    connect(
        layers_, &StepPlot::label_picked, this,
        [this](double at) {
            if (const MapRow* const row = layers_->row_at(at)) {
                view_->map().set_open(row->key.name.text(), row->is_folded);
            }
        },
        Qt::QueuedConnection);
    for (StepPlot* plot : plots_) {
        plot->axisRect()->setAutoMargins(QCP::msAll & ~QCP::MarginSides(QCP::msLeft));
        plot->setContextMenuPolicy(Qt::CustomContextMenu);
        connect(plot, &QWidget::customContextMenuRequested, this,
                [this, plot](QPoint position) { show_context_menu(plot, position); });
        connect(plot, &StepPlot::picked, this, [this, plot](StepIndex step, double row) {
            if (plot == layers_) {
                pick_row(step, row);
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
    layer_view_->set_current(static_cast<int>(view_->map().layers().view));
}

PlotInput PlotsPanel::input() const {
    return {view_->sessions(),     series(),         &view_->map().layers(),
            view_->map().curves(), view_->is_live(), logged_};
}

void PlotsPanel::arrange_plots() {
    const Results* const results = view_->results();
    const bool is_log = results != nullptr && results->logs() != nullptr;
    // A curve of one point says nothing, so a one-step session shows the layer profile instead.
    const bool has_one_step = results != nullptr && !view_->is_live() && results->steps() == 1 &&
                              view_->sessions().size() == 1 && results->report && !is_log;
    profile_->setVisible(has_one_step);
    splitter_->setVisible(!has_one_step);
    maximised_ = is_log && maximised_ == layers_ ? nullptr : maximised_;
    // If three plots do not fit, hide the loss: the divergence plot shows its gap too.
    constexpr int height_of_three = 430;
    const bool has_loss = (results == nullptr || has_plot(*results, Plot::loss)) &&
                          (is_log || height() >= height_of_three || favours_the_loss_ == true);
    const std::array are_wanted{
        has_loss, !has_loss || height() >= height_of_three || is_log || favours_the_loss_ != true,
        !is_log};
    // Every plot gets the same left margin, so that their step axes line up.
    const int margin = std::clamp(width() / 4, 90, 220);
    layers_->set_name_width(margin - 12);
    bool is_lowest = true;
    for (std::size_t at = plots_.size(); at-- > 0;) {
        StepPlot* const plot = plots_[at];
        const bool is_shown = maximised_ == nullptr ? are_wanted[at] : plot == maximised_;
        plot->setVisible(is_shown);
        plot->xAxis->setLabel(is_shown && std::exchange(is_lowest, false) ? tr("Step") : "");
        plot->axisRect()->setMargins({margin, 0, 0, 0});
        plot->replot(QCustomPlot::rpQueuedReplot);
    }
}

void PlotsPanel::resizeEvent(QResizeEvent* /*event*/) {
    arrange_plots();
}

void PlotsPanel::show_results() {
    if (view_->results() == nullptr) {
        logged_.clear();
    }
    // Runs that do not differ have a flat divergence, so their loss is the picture to see.
    share_out_heights(view_->results() != nullptr && !view_->is_live() &&
                      view_->sessions().size() == 1 && !view_->results()->trials.fix &&
                      !view_->results()->has_verdict(Verdict::diverged));
    offer_choices();
    arrange_plots();
    // Unlink the step axes during the update. Otherwise a plot that still has the old steps would
    // clamp the updated ones to its range.
    const QScopedValueRollback showing(is_showing_results_, true);
    for (StepPlot* plot : {plots_[0], plots_[1]}) {
        plot->show_input(input());
        plot->show_cursor(view_->step());
    }
    show_layers();
}

void PlotsPanel::show_layers() {
    layers_->show_input(input());
    layers_->show_cursor(view_->step());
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
    plan.logged = logged_;
    plan.curves = view_->map().curves();
    const LayerMap& map = view_->map().layers();
    if (!map.rows.empty()) {
        plan.rows = layers_->visible_rows();
        OpenModules open;
        // An export unfolds each open module's parents, so list only the visible modules.
        for (const MapRow& row : map.rows) {
            open_path_to(open, row.key.name.text());
        }
        plan.map = {map.view, open, map.range};
    }
}

void PlotsPanel::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        // The redraw is queued, because the plots get the new palette after this panel does.
        QMetaObject::invokeMethod(this, &PlotsPanel::show_results, Qt::QueuedConnection);
    }
}

}  // namespace twinrun::ui

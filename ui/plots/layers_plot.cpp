#include "ui/plots/layers_plot.h"

#include "core/base/collect.h"
#include "core/report/inspection.h"
#include "core/report/sentences.h"
#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

class ScaleItem final : public QCPAbstractLegendItem {
public:
    ScaleItem(QCPLegend* legend, ScaleLegend scale)
        : QCPAbstractLegendItem(legend), scale_(std::move(scale)) {}

    [[nodiscard]] QSize minimumOuterSizeHint() const override {
        return {scale_.width(font(), 70) + 2, 18};
    }

protected:
    void draw(QCPPainter* painter) override {
        painter->setFont(font());
        painter->setPen(textColor());
        scale_.draw(*painter, rect());
    }

private:
    ScaleLegend scale_;
};

}  // namespace

/// Names as many rows as there is room for.
class LayersPlot::NameTicker final : public QCPAxisTicker {
public:
    explicit NameTicker(const LayersPlot* plot) : plot_(plot) {}

protected:
    double getTickStep(const QCPRange& range) override {
        return std::ceil(range.size() / std::max(2, (plot_->viewport().height() - 70) / 16));
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        const auto layer = plot_->layer_at(tick);
        if (!layer) {
            return {};
        }
        const QFontMetrics metrics(plot_->yAxis->tickLabelFont());
        const QString prefix = layer->role == Role::output_gradient ||
                                       (plot_->is_in_floors_ && layer->role == Role::gradient)
                                   ? "∇ "
                                   : "";
        return prefix + metrics.elidedText(to_qt(layer->name.text()).replace('\n', ' '),
                                           Qt::ElideMiddle,
                                           plot_->name_width_ - metrics.horizontalAdvance(prefix));
    }

private:
    const LayersPlot* plot_;
};

LayersPlot::LayersPlot(QWidget* parent)
    : StepPlot(
          {tr("Layers"),
           tr("Each cell is a layer's relative distance, ‖A − B‖ / max(‖A‖, ‖B‖), in a step. "
              "Layers run from top to bottom; ∇ is the gradient of an output. The ring marks the "
              "first cell that differs. Where cells share a pixel, it shows the worst.\n"
              "Ctrl and the wheel zoom into the layers."),
           tr("Each layer's distance will be drawn here."),
           tr("The heat map needs layers of two runs.")},
          parent) {
    setObjectName("layers_plot");
    yAxis->setLabel(tr("Layer"));
    yAxis->setRangeReversed(true);
    yAxis->setTicker(QSharedPointer<NameTicker>::create(this));
    yAxis->setTickLabelFont(figure_font(11));
    for (const QCPAxis* axis : {xAxis, yAxis}) {
        axis->grid()->setVisible(false);
    }
    axisRect()->setRangeDrag(Qt::Horizontal | Qt::Vertical);
    connect(yAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
            [this] { keep_within(yAxis, all_rows()); });
}

QCPRange LayersPlot::all_rows() const {
    return {-0.5, std::max(static_cast<double>(rows_.size()), 1.0) - 0.5};
}

bool LayersPlot::add_input(const PlotInput& input) {
    const DistanceGrid& grid = grid_of(input.results(), input.view);
    is_in_floors_ = input.view == LayerView::floors;
    const std::vector<std::size_t> places = layers_in(grid, input.view);
    const auto rows = collect(places, [&](std::size_t at) { return grid.layers[at]; });
    if (std::exchange(rows_, rows) != rows) {
        yAxis->setRange(all_rows());
    }
    if (rows.empty()) {
        return false;
    }
    map_ = new HeatMap(this, grid, places,
                       is_in_floors_ ? std::optional(Decades{0, 2}) : std::nullopt);
    if (is_in_floors_) {
        map_->set_ring(cell_of(input.results().first_beyond()));
    }

    ScaleLegend scale{distance_colours(palette()),
                      {{tr("equal"), colours::equal(palette())}},
                      is_in_floors_ ? "≤ 1" : QString("1e%1").arg(map_->decades().lowest),
                      is_in_floors_ ? tr("≥ 100 floors") : tr("1 (rel.)")};
    if (map_->has_non_finite()) {
        scale.swatches.emplace_back(tr("NaN, ∞"), palette().color(QPalette::Text));
    }
    legend->addItem(new ScaleItem(legend, scale));

    marker_ = new QCPItemLine(this);
    marker_->setLayer("overlay");
    marker_->setPen(QPen(palette().color(QPalette::Text), 1, Qt::DotLine));
    marker_->start->setTypeX(QCPItemPosition::ptAxisRectRatio);
    marker_->end->setTypeX(QCPItemPosition::ptAxisRectRatio);
    marker_->setVisible(false);
    return true;
}

std::optional<QPointF> LayersPlot::cell_of(const Beyond* beyond) const {
    const auto row = std::ranges::find_if(rows_, [beyond](const LayerKey& key) {
        return beyond != nullptr && key.name.text() == beyond->layer && key.role == beyond->role;
    });
    return row == rows_.end() ? std::nullopt
                              : std::optional(QPointF(static_cast<double>(beyond->step),
                                                      static_cast<double>(row - rows_.begin())));
}

void LayersPlot::show_fine_distances(const DistanceGrid& distances) {
    if (!map_.isNull() && !is_in_floors_) {
        map_->set_fine_distances(distances);
        replot(rpQueuedReplot);
    }
}

void LayersPlot::mark_layer(const std::optional<LayerKey>& layer) {
    if (marker_.isNull()) {
        return;
    }
    const auto found = std::ranges::find(rows_, layer);
    const auto row = static_cast<double>(found - rows_.begin());
    marker_->start->setCoords(0, row);
    marker_->end->setCoords(1, row);
    marker_->setVisible(found != rows_.end());
    if (!mReplotQueued) {
        marker_->layer()->replot();
    }
}

void LayersPlot::reset_zoom() {
    yAxis->setRange(all_rows());
    StepPlot::reset_zoom();
}

std::optional<LayerKey> LayersPlot::layer_at(double row) const {
    const auto index = std::llround(row);
    return index >= 0 && index < std::ssize(rows_) ? std::optional(rows_[index]) : std::nullopt;
}

void LayersPlot::wheelEvent(QWheelEvent* event) {
    axisRect()->setRangeZoom(event->modifiers().testFlag(Qt::ControlModifier) ? Qt::Vertical
                                                                              : Qt::Horizontal);
    StepPlot::wheelEvent(event);
}

QString LayersPlot::tooltip_at(QPoint position) const {
    const double row = yAxis->pixelToCoord(position.y());
    const auto layer = layer_at(row);
    if (map_.isNull() || !layer) {
        return {};
    }
    const StepIndex step = step_at(position.x());
    const auto [distance, steps] = map_->distance_at(step, std::llround(row));
    QString name = to_qt(describe(*layer));
    if (distance.measure == Measure::none) {
        return name;
    }
    return (steps == 1 ? tr("%1\nStep %2: %3") : tr("%1\nAround step %2, at worst: %3"))
        .arg(
            name, QString::number(step),
            to_qt(describe(distance)) + (is_in_floors_ && distance.differs() ? tr(" floors") : ""));
}

}  // namespace twinrun::ui

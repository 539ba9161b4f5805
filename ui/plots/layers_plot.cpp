#include "ui/plots/layers_plot.h"

#include "core/report/wording/phrases.h"
#include "core/report/wording/tensors.h"
#include "ui/colours.h"
#include "ui/names.h"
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
        return std::ceil(range.size() / std::max(2, (plot_->viewport().height() - 70) / 13));
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        const MapRow* const row = plot_->row_at(tick);
        if (row == nullptr) {
            return {};
        }
        const QFontMetrics metrics(plot_->yAxis->tickLabelFont());
        const Role role = row->key.role;
        const QString prefix =
            role == Role::output_gradient || (plot_->is_in_floors() && role == Role::gradient)
                ? "∇ "
                : "";
        const QString suffix = row->is_folded ? " ▸" : "";
        return prefix +
               shorten_name(to_qt(row->key.name.text()), metrics,
                            plot_->name_width_ - metrics.horizontalAdvance(prefix + suffix)) +
               suffix;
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
              "Click a name with ▸ to unfold it. Ctrl and the wheel zoom into the layers."),
           tr("Each layer's distance will be drawn here."),
           tr("The heat map needs layers of two runs.")},
          parent) {
    setObjectName("layers_plot");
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
    return {-0.5, std::max(static_cast<double>(layers_.rows.size()), 1.0) - 0.5};
}

bool LayersPlot::add_input(const PlotInput& input) {
    if (std::exchange(layers_, *input.map).rows.size() != layers_.rows.size()) {
        yAxis->setRange(all_rows());
    }
    if (layers_.rows.empty()) {
        return false;
    }
    const auto [low, high] = layers_.range;
    map_ = new HeatMap(this, layers_.fold(grid_of(input.results(), layers_.view)),
                       Decades::of(low, high));
    if (is_in_floors()) {
        map_->set_ring(cell_of(input.results().finding()));
    }

    ScaleLegend scale{distance_colours(palette()),
                      {{tr("equal"), colours::equal(palette())}},
                      "≤ " + to_qt(short_number(low)),
                      to_qt(short_number(high)) + (is_in_floors() ? tr(" floors") : "")};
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

std::optional<QPointF> LayersPlot::cell_of(const Finding* finding) const {
    if (finding == nullptr) {
        return std::nullopt;
    }
    const Excess& excess = finding->evidence.excess;
    const auto row = layers_.row_of({LayerName(Symbol(excess.layer)), excess.role});
    return row ? std::optional(
                     QPointF(static_cast<double>(finding->step), static_cast<double>(*row)))
               : std::nullopt;
}

void LayersPlot::show_fine_distances(const DistanceGrid& distances) {
    if (!map_.isNull() && !is_in_floors()) {
        map_->set_fine_distances(layers_.fold(distances));
        replot(rpQueuedReplot);
    }
}

void LayersPlot::mark_layer(const std::optional<LayerKey>& layer) {
    if (marker_.isNull()) {
        return;
    }
    const auto found = layer ? layers_.row_of(*layer) : std::nullopt;
    const auto row = static_cast<double>(found.value_or(0));
    marker_->start->setCoords(0, row);
    marker_->end->setCoords(1, row);
    marker_->setVisible(found.has_value());
    if (!mReplotQueued) {
        marker_->layer()->replot();
    }
}

void LayersPlot::reset_zoom() {
    yAxis->setRange(all_rows());
    StepPlot::reset_zoom();
}

const MapRow* LayersPlot::row_at(double row) const {
    const auto index = std::llround(row);
    return index >= 0 && index < std::ssize(layers_.rows) ? &layers_.rows[index] : nullptr;
}

StepRange LayersPlot::visible_rows() const {
    const QCPRange range = yAxis->range();
    const auto first = static_cast<StepIndex>(std::ceil(std::max(range.lower, 0.0)));
    return range == all_rows()
               ? StepRange()
               : StepRange{first, std::max(first, static_cast<StepIndex>(range.upper))};
}

void LayersPlot::show_rows(StepRange rows) {
    yAxis->setRange(static_cast<double>(rows.first) - 0.5,
                    std::min(static_cast<double>(rows.last) + 0.5, all_rows().upper));
}

void LayersPlot::show_marked_row() {
    if (!marker_.isNull() && marker_->visible() &&
        !yAxis->range().contains(marker_->start->value())) {
        yAxis->setRange(marker_->start->value(), yAxis->range().size(), Qt::AlignCenter);
        replot(rpQueuedReplot);
    }
}

void LayersPlot::wheelEvent(QWheelEvent* event) {
    axisRect()->setRangeZoom(event->modifiers().testFlag(Qt::ControlModifier) ? Qt::Vertical
                                                                              : Qt::Horizontal);
    StepPlot::wheelEvent(event);
}

QString LayersPlot::tooltip_at(QPoint position) const {
    const double row = yAxis->pixelToCoord(position.y());
    const MapRow* const layer = row_at(row);
    if (map_.isNull() || layer == nullptr) {
        return {};
    }
    const StepIndex step = step_at(position.x());
    const auto [distance, steps] = map_->distance_at(step, std::llround(row));
    QString name =
        to_qt(describe(layer->key)) + (layer->is_folded ? tr(", the worst within it") : "");
    if (distance.measure == Measure::none) {
        return name;
    }
    return (steps == 1 ? tr("%1\nStep %2: %3") : tr("%1\nAround step %2, at worst: %3"))
        .arg(name, QString::number(step),
             to_qt(describe(distance)) +
                 (is_in_floors() && distance.differs() ? tr(" floors") : ""));
}

}  // namespace twinrun::ui

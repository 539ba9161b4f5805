#include "ui/plots/step_plot.h"

#include "ui/colours.h"
#include "ui/plots/curve.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

constexpr QMargins title_margins{12, 6, 16, 2};

class WholeStepTicker final : public QCPAxisTicker {
public:
    explicit WholeStepTicker(const QCustomPlot* plot) : plot_(plot) {}

protected:
    double getTickStep(const QCPRange& range) override {
        const double ticks = std::max(2, plot_->viewport().width() / 110);
        const double rough = std::max(range.size() / ticks, 1.0);
        const double decade = std::pow(10, std::floor(std::log10(rough)));
        return decade * pickClosest(rough / decade, {1, 2, 5, 10});
    }

private:
    const QCustomPlot* plot_;
};

QCPRange range_around(StepRange steps) {
    const double margin = std::max(0.5, static_cast<double>(steps.last - steps.first) * 0.015);
    return {static_cast<double>(steps.first) - margin, static_cast<double>(steps.last) + margin};
}

void span_height(QCPItemPosition* top, double top_step, QCPItemPosition* bottom,
                 double bottom_step) {
    top->setTypeY(QCPItemPosition::ptAxisRectRatio);
    top->setCoords(top_step, 0);
    bottom->setTypeY(QCPItemPosition::ptAxisRectRatio);
    bottom->setCoords(bottom_step, 1);
}

StepIndex last_step_of(const PlotInput& input) {
    std::int64_t steps = 1;
    for (const NamedResults& session : input.sessions) {
        for (const RunOverview& run : session.results->runs) {
            steps = std::max(
                {steps, session.results->end_step(), input.is_live ? run.info.planned_steps : 0});
        }
    }
    return steps - 1;
}

}  // namespace

StepPlot::StepPlot(Texts texts, QWidget* parent) : QCustomPlot(parent), texts_(std::move(texts)) {
    setLocale(QLocale::c());
    setMinimumSize(280, 96);
    setAutoAddPlottableToLegend(false);
    setPlottingHint(QCP::phFastPolylines);
    addLayer("bands", layer("grid"), limBelow);
    build_title_row();

    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setTickLength(0, 4);
        axis->setSubTicks(false);
        axis->setTickLabelFont(figure_font(12));
        axis->setLabelFont(figure_font(12));
        axis->setNumberFormat("g");  // The default format would typeset "1e-4" as a power of ten.
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }
    xAxis->setTicker(QSharedPointer<WholeStepTicker>::create(this));
    xAxis->setNumberFormat("f");
    xAxis->setNumberPrecision(0);
    xAxis->setLabelPadding(1);
    xAxis->setPadding(3);
    xAxis->setRange(all_steps_);
    axisRect()->setMinimumMargins({0, 4, 16, 0});

    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    axisRect()->setRangeDrag(Qt::Horizontal);
    axisRect()->setRangeZoom(Qt::Horizontal);
    connect(xAxis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this,
            [this] { keep_within(xAxis, all_steps_); });
    connect(this, &QCustomPlot::mouseDoubleClick, this, &StepPlot::reset_zoom);
}

void StepPlot::build_title_row() {
    title_ = new QCPTextElement(this, texts_.title, figure_font(14, QFont::DemiBold));
    title_->setTextFlags(Qt::AlignLeft | Qt::AlignVCenter);

    legend->setVisible(true);
    legend->setFont(figure_font(12));
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    legend->setIconSize(16, 16);
    legend->setIconTextPadding(7);  // In SVG, an icon's line is not clipped and overruns by 5.
    legend->setColumnSpacing(8);
    legend->setRowSpacing(0);
    legend->setMargins({});

    auto* row = new QCPLayoutGrid;
    plotLayout()->insertRow(0);
    plotLayout()->addElement(0, 0, row);
    plotLayout()->setRowSpacing(0);
    plotLayout()->setRowStretchFactor(0, 1e-3);
    row->setMargins(title_margins);
    row->addElement(0, 0, title_);
    row->addElement(0, 1, legend);
    row->setColumnStretchFactor(1, 1e-3);
}

void StepPlot::apply_palette() {
    const QColor ink = palette().color(QPalette::Text);
    const QPen line(colours::blend(ink, ground(), 0.35F));
    setBackground(ground());
    title_->setTextColor(ink);
    legend->setTextColor(ink);
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setBasePen(line);
        axis->setTickPen(line);
        axis->setTickLabelColor(colours::quiet_text(palette()));
        axis->setLabelColor(colours::quiet_text(palette()));
        axis->grid()->setPen(QPen(colours::blend(ink, ground(), 0.08F)));
    }
}

void StepPlot::put_beside_title(QWidget* widget) {
    beside_title_ = widget;
    widget->setParent(this);
}

void StepPlot::updateLayout() {
    const int title_width = QFontMetrics(title_->font()).horizontalAdvance(title_->text()) + 12;
    const bool has_widget = beside_title_ != nullptr && !beside_title_->isHidden();
    const int room = viewport().width() - title_margins.left() - title_margins.right() -
                     title_width - (has_widget ? beside_title_->width() : 0);
    legend->setVisible(false);  // Unless it fits.
    for (int in_a_row = legend->itemCount(); in_a_row > 0; --in_a_row) {
        legend->setWrap(in_a_row);
        legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
        if (legend->minimumOuterSizeHint().width() <= room) {
            legend->setVisible(true);
            break;
        }
    }
    QCustomPlot::updateLayout();
    // In a low plot, labels would lie on the curves. The verdict says the same.
    constexpr int least_height = 72;
    constexpr int for_each_row = 30;
    for (const auto& [label, row] : labels_) {
        label->setVisible(axisRect()->height() >= least_height + row * for_each_row &&
                          xAxis->range().contains(label->position->key()));
    }
    if (has_widget) {
        beside_title_->move(title_margins.left() + title_width,
                            title_->rect().center().y() - beside_title_->height() / 2 + 1);
    }
}

void StepPlot::show_input(const PlotInput& input) {
    clearPlottables();
    legend->clearItems();
    clearItems();
    labels_.clear();
    apply_palette();
    const bool has_session = !input.sessions.empty();
    const bool drawn = has_session && add_input(input);
    const bool keeps_zoom = has_session && is_zoomed();
    all_steps_ = range_around({0, has_session ? last_step_of(input) : 10});
    xAxis->setRange(keeps_zoom ? xAxis->range() : all_steps_);
    keep_within(xAxis, all_steps_);
    xAxis->setTicks(drawn);
    yAxis->setTicks(drawn);
    if (drawn) {
        add_marks(input);
    } else {
        add_note(has_session ? texts_.without_data : texts_.without_session, {0.5, 0.5},
                 Qt::AlignCenter);
    }
    replot(rpQueuedReplot);
}

void StepPlot::add_marks(const PlotInput& input) {
    // The cursor is a frame around the step, since a line would hide the step's data.
    cursor_ = new QCPItemRect(this);
    cursor_->setPen(
        colours::tint(palette().color(QPalette::Text), has_room_for_notes() ? 0.4F : 0.9F));
    cursor_->setAntialiased(false);
    cursor_->setLayer("overlay");
    cursor_->setVisible(false);
    if (!has_room_for_notes()) {
        return;
    }
    // The legend says which sessions are emulated, but it is hidden where it does not fit.
    const auto drawn =
        std::span(input.sessions).first(draws_all_sessions() ? input.sessions.size() : 1);
    if (const auto emulated = std::ranges::count_if(
            drawn, [](const NamedResults& session) { return session.results->emulated(); });
        emulated > 0) {
        add_note(emulated == std::ssize(drawn)
                     ? tr("emulated race")
                     : tr("emulated race in %1 of %2").arg(emulated).arg(drawn.size()),
                 {1, 0}, Qt::AlignRight | Qt::AlignTop);
    }
    if (const Finding* const finding = input.results().finding();
        finding != nullptr && !finding->is_in_an_output()) {
        const QString text = finding->is_beyond_rounding() ? tr("beyond rounding: step %1")
                                                           : tr("first difference: step %1");
        mark_step(finding->step, text.arg(finding->step), colours::vermillion, 0);
    }
    if (const auto nonfinite = input.results().first_nonfinite()) {
        const bool is_nan = nonfinite->evidence.finiteness == Finiteness::nan;
        mark_step(nonfinite->step,
                  (is_nan ? tr("first NaN: step %1") : tr("first infinity: step %1"))
                      .arg(nonfinite->step),
                  colours::vermillion, input.results().finding() != nullptr ? 2 : 0);
    }
    add_own_marks(input);
}

void StepPlot::mark_step(StepIndex step, const QString& text, const QColor& colour, int row) {
    const auto key = static_cast<double>(step);
    const bool room_to_the_right = key < all_steps_.center();
    auto* line = new QCPItemLine(this);
    line->setPen(QPen(colour, 1.2, Qt::DashLine));
    span_height(line->start, key, line->end, key);
    // A label left of its line goes one row lower, to stay clear of the "emulated race" note.
    QCPItemText* label =
        add_note(QString(row + (room_to_the_right ? 0 : 1), '\n') + text, {},
                 Qt::AlignTop | (room_to_the_right ? Qt::AlignLeft : Qt::AlignRight));
    labels_.emplace_back(label, row);
    label->setColor(colour);
    label->position->setTypeX(QCPItemPosition::ptPlotCoords);
    label->position->setCoords(key, 0);
    if (row > 0) {  // The line starts at its own label, so that it crosses no label above.
        line->start->setTypeY(QCPItemPosition::ptAbsolute);
        line->start->setParentAnchorY(label->bottom);
        line->start->setCoords(key, -12);
    }
}

void StepPlot::show_cursor(StepIndex step) {
    if (!cursor_.isNull()) {
        const auto key = static_cast<double>(step);
        span_height(cursor_->topLeft, key - 0.5, cursor_->bottomRight, key + 0.5);
        cursor_->setVisible(true);
        if (!mReplotQueued) {
            cursor_->layer()->replot();
        }
    }
}

void StepPlot::reset_zoom() {
    xAxis->setRange(all_steps_);
    replot(rpQueuedReplot);
}

StepRange StepPlot::visible_steps() const {
    const auto first = static_cast<StepIndex>(std::ceil(std::max(xAxis->range().lower, 0.0)));
    return {first, std::max(first, static_cast<StepIndex>(xAxis->range().upper))};
}

StepIndex StepPlot::step_at(double x) const {
    return std::llround(xAxis->pixelToCoord(x));
}

void StepPlot::keep_within(QCPAxis* axis, const QCPRange& all) {
    QCPRange range = axis->range();
    if (range.size() < 0.99) {
        range = {range.center() - 0.5, range.center() + 0.5};
    }
    axis->setRange(range.size() >= all.size() ? all : range.bounded(all.lower, all.upper));
}

void StepPlot::print(QCPPainter& painter, QRect area, StepRange steps) {
    steps.last = std::min(steps.last, visible_steps().last);
    xAxis->setRange(range_around(steps));
    for (int index = 0; index < graphCount(); ++index) {
        graph(index)->data()->removeBefore(static_cast<double>(steps.first));
        graph(index)->data()->removeAfter(static_cast<double>(steps.last));
    }
    for (int index = 0; index < itemCount(); ++index) {
        const QCPItemPosition* place = item(index)->positions().constFirst();
        if (place->typeX() == QCPItemPosition::ptPlotCoords &&
            !xAxis->range().contains(place->key())) {
            item(index)->setVisible(false);
        }
    }
    painter.save();
    painter.translate(area.topLeft());
    toPainter(&painter, area.width(), area.height());
    painter.restore();
}

bool StepPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QCustomPlot::event(event);
    }
    const auto* help = dynamic_cast<QHelpEvent*>(event);
    const QString text =
        help->y() < axisRect()->top() ? texts_.definition : tooltip_at(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plain_tooltip(text), this);
    return true;
}

void StepPlot::resizeEvent(QResizeEvent* /*event*/) {
    // QCustomPlot would draw at once, and opening a session resizes each plot several times.
    setViewport(rect());
    replot(rpQueuedReplot);
}

void StepPlot::mouseReleaseEvent(QMouseEvent* event) {
    const bool was_click = !mMouseHasMoved && event->button() == Qt::LeftButton;
    QCustomPlot::mouseReleaseEvent(event);
    const double row = yAxis->pixelToCoord(event->position().y());
    if (!was_click || cursor_.isNull() || !yAxis->range().contains(row)) {
        return;
    }
    if (event->pos().x() < axisRect()->left()) {
        emit label_picked(row);
    } else if (event->pos().x() <= axisRect()->right()) {
        emit picked(step_at(event->position().x()), row);
    }
}

QCPGraph* StepPlot::add_graph(const QString& name, const QPen& pen) {
    auto* graph = new Curve(xAxis, yAxis);
    graph->setPen(pen);
    graph->setName(name);
    if (!name.isEmpty()) {
        graph->addToLegend();
    }
    return graph;
}

QCPItemText* StepPlot::add_note(const QString& text, QPointF position, Qt::Alignment alignment) {
    auto* note = new QCPItemText(this);
    note->setText(text);
    note->setFont(figure_font(12));
    note->setColor(colours::quiet_text(palette()));
    note->setPadding({6, 0, 6, 2});
    note->setPositionAlignment(alignment);
    note->position->setType(QCPItemPosition::ptAxisRectRatio);
    note->position->setCoords(position);
    return note;
}

}  // namespace twinrun::ui

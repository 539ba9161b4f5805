#include "ui/plots/loss_plot.h"

#include "core/view/curves.h"
#include "ui/colours.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

/// Huge and infinite values become NaN, which is drawn as a gap: no axis can be scaled to them.
QVector<QCPGraphData> points_of(const ScalarSeries& curve, StepIndex shift) {
    QVector<QCPGraphData> points;
    points.reserve(std::ssize(curve.values));
    for (const double value : curve.values) {
        points.append({static_cast<double>(curve.step_of(points.size()) + shift),
                       std::abs(value) < 1e200 ? value : qQNaN()});
    }
    return points;
}

/// Two logs may call one series by two names. Null if the run lacks it.

}  // namespace

LossPlot::LossPlot(QWidget* parent)
    : StepPlot({tr("Loss"), tr("The tensor that each run calls backward() on."),
                tr("The loss of both runs will be drawn here."), tr("These runs have no loss.")},
               parent) {
    setObjectName("loss_plot");
    yAxis->setNumberPrecision(4);
}

void LossPlot::updateLayout() {
    yAxis->ticker()->setTickCount(std::clamp(viewport().height() / 50, 2, 5));
    StepPlot::updateLayout();
}

bool LossPlot::add_input(const PlotInput& input) {
    const Results& results = input.results();
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        const ScalarSeries* const series = series_in(results, run, input.logged);
        if (series == nullptr) {
            continue;
        }
        const ScalarSeries& curve = *series;
        // B is dashed and on top, so that both show where they coincide.
        const QPen pen(run == 0 ? colours::blue : colours::orange, 2,
                       run == 0 ? Qt::SolidLine : Qt::DashLine, Qt::FlatCap, Qt::RoundJoin);
        QCPGraph* graph = add_graph(tr("run %1").arg(to_qt(run_label(run))), pen);
        graph->data()->set(points_of(curve, results.shift_of(run)), true);
        if (curve.values.size() == 1) {
            graph->setScatterStyle({QCPScatterStyle::ssDisc, run == 0 ? 9.0 : 5.0});
        }
        yAxis->setLabel(curve.name == "loss" ? tr("Loss") : to_qt(curve.name));
    }
    set_title(input.logged.empty() ? tr("Loss") : to_qt(input.logged).left(40));
    yAxis->setRange(0, 1);
    yAxis->rescale();
    // Leave room above the curves for the notes.
    const QCPRange range = yAxis->range();
    yAxis->setRange(range.lower - 0.06 * range.size(), range.upper + 0.22 * range.size());
    return graphCount() > 0;
}

}  // namespace twinrun::ui

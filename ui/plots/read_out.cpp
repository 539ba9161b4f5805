#include "ui/plots/read_out.h"

#include <QBoxLayout>
#include <QSpinBox>
#include <cmath>

#include "core/report/sentences.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

QString values_at(const Results& results, StepIndex step) {
    if (step >= results.end_step()) {
        return ReadOut::tr("after the last step");
    }
    QStringList facts;
    QStringList losses;
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        if (const auto loss = results.loss_at(run, step)) {
            losses << to_qt(run_label(run)) + " " + QString::number(*loss, 'g', 8);
        }
    }
    if (!losses.isEmpty()) {
        facts << ReadOut::tr("loss %1").arg(losses.join(", "));
    }
    const auto point = std::ranges::lower_bound(results.growth, step, {}, &GrowthPoint::step);
    if (point == results.growth.end() || point->step != step) {
        return facts.join("");
    }
    QStringList distances;
    for (const Series series : all_values<Series>()) {
        const Distance& distance = distance_of(*point, series);
        if (distance.measure != Measure::none) {
            const Distance shown{.measure = distance.measure,
                                 .relative = plotted_value(*point, series)};
            distances << to_qt(name_of(series) + " " + describe(shown, "≈"));
        }
    }
    return (facts << ReadOut::tr("distance: %1").arg(distances.join(", "))).join('\n');
}

}  // namespace

ReadOut::ReadOut(SessionView& view, QWidget* parent)
    : QWidget(parent),
      view_(&view),
      step_(new QSpinBox(this)),
      values_(make_plain_label("read_out", this)) {
    step_->setObjectName("cursor");
    step_->setPrefix(tr("Step "));
    step_->setKeyboardTracking(false);
    step_->setFocusPolicy(Qt::ClickFocus);  // With the focus, it would swallow the arrow keys.
    step_->setMinimumWidth(fontMetrics().horizontalAdvance("Step 10000000"));
    step_->setToolTip(tr("The selected step. Click a plot, or press ← and →."));
    values_->setWordWrap(false);
    values_->setFixedHeight(2 * fontMetrics().lineSpacing() + 2);
    values_->setToolTip(plain_tooltip(
        tr("The loss's distance is |A − B|. The others are relative: ‖A − B‖ / max(‖A‖, ‖B‖).\n"
           "≈ marks an estimate, and “equal” means equal in every bit.")));
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 2, 8, 2);
    layout->setSpacing(10);
    layout->addWidget(step_);
    layout->addWidget(values_, 1);

    connect(step_, &QSpinBox::valueChanged, &view, &SessionView::select_step);
    connect(&view, &SessionView::step_changed, this, &ReadOut::show_step);
    show_step();
}

void ReadOut::show_step() {
    const QSignalBlocker not_a_choice(step_);
    step_->setMaximum(static_cast<int>(std::min<StepIndex>(view_->last_step(), INT_MAX)));
    if (step_->value() != view_->step()) {
        step_->setValue(static_cast<int>(view_->step()));
    }
    step_->setEnabled(view_->results() != nullptr);
    values_->setText(view_->results() != nullptr ? values_at(*view_->results(), view_->step())
                                                 : "");
}

}  // namespace twinrun::ui

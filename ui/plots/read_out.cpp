#include "ui/plots/read_out.h"

#include <QSpinBox>
#include <QTimer>
#include <QToolButton>

#include "core/report/wording/phrases.h"
#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

QString values_at(const Results& results, StepIndex step) {
    if (step >= results.end_step()) {
        return QObject::tr("after the last step");
    }
    QStringList facts;
    QStringList losses;
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        if (const auto loss = results.loss_at(run, step)) {
            losses << to_qt(run_label(run)) + " " + QString::number(*loss, 'g', 8);
        }
    }
    if (!losses.isEmpty()) {
        facts << QObject::tr("loss %1").arg(losses.join(", "));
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
            const QString value = to_qt(describe(shown, "≈"));
            if (series != Series::loss) {
                distances << to_qt(name_of(series)) + " " + value;
            } else if (!facts.isEmpty()) {
                facts.front() +=
                    distance.differs() ? QObject::tr(", %1 apart").arg(value) : ", " + value;
            }
        }
    }
    return (facts << distances.join(", ")).join('\n');
}

/// Plays about three steps a second, and skips steps so that a long run takes half a minute.
QToolButton* make_play_button(SessionView& view, QWidget& owner) {
    constexpr int milliseconds_a_move = 300;
    constexpr StepIndex most_moves = 100;
    QAction* const play = add_action(&owner, "play", QObject::tr("&Play the Steps"), Qt::Key_P, {});
    play->setCheckable(true);
    auto* timer = new QTimer(&owner);
    timer->setInterval(milliseconds_a_move);
    const auto is_at_the_end = [&view] {
        return view.results() == nullptr || view.step() + 1 >= view.results()->end_step();
    };
    QObject::connect(play, &QAction::toggled, timer, [=, &view](bool plays) {
        play->setIconText(plays ? "■" : "▶");
        if (!plays) {
            timer->stop();
            return;
        }
        if (is_at_the_end() && view.results() != nullptr) {
            view.select_step(view.results()->focus_step());
        }
        timer->start();
    });
    QObject::connect(timer, &QTimer::timeout, play, [=, &view] {
        if (is_at_the_end()) {
            play->setChecked(false);
        } else if (view.reader().is_idle()) {
            view.move_by(1 + std::ssize(view.results()->growth) / most_moves);
        }
    });
    return make_tool_button(play, "▶", &owner);
}

}  // namespace

QWidget* make_read_out(SessionView& view, QWidget& owner) {
    auto* strip = new QWidget;
    auto* step = new QSpinBox(strip);
    QLabel* values = make_plain_label("read_out", strip);
    step->setObjectName("cursor");
    step->setPrefix(QObject::tr("Step "));
    step->setKeyboardTracking(false);
    step->setFocusPolicy(Qt::ClickFocus);  // With the focus, it would swallow the arrow keys.
    step->setMinimumWidth(strip->fontMetrics().horizontalAdvance("Step 10000000"));
    step->setToolTip(QObject::tr("The selected step. Click a plot, or press ← and →."));
    values->setWordWrap(false);
    values->setFixedHeight(2 * strip->fontMetrics().lineSpacing() + 2);
    values->setToolTip(plain_tooltip(QObject::tr(
        "The loss's distance is |A − B|. The others are relative: ‖A − B‖ / max(‖A‖, ‖B‖).\n"
        "≈ marks an estimate, and “equal” means equal in every bit.")));
    auto* layout = make_layout<QHBoxLayout>(strip, {4, 2, 8, 2}, 6);
    layout->addWidget(make_play_button(view, owner));
    layout->addWidget(step);
    layout->addWidget(values, 1);

    const auto show_step = [&view, step, values] {
        const QSignalBlocker not_a_choice(step);
        step->setMaximum(static_cast<int>(std::min<StepIndex>(view.last_step(), INT_MAX)));
        if (step->value() != view.step()) {
            step->setValue(static_cast<int>(view.step()));
        }
        step->setEnabled(view.results() != nullptr);
        values->setText(view.results() != nullptr ? values_at(*view.results(), view.step()) : "");
    };
    QObject::connect(step, &QSpinBox::valueChanged, &view, &SessionView::select_step);
    QObject::connect(&view, &SessionView::step_changed, strip, show_step);
    show_step();
    return strip;
}

}  // namespace twinrun::ui

#include "ui/panels/progress_strip.h"

#include <QFileInfo>
#include <QProgressBar>
#include <QToolButton>

#include "core/base/text.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

ProgressStrip::ProgressStrip(QAction* stop, QWidget* parent)
    : QStatusBar(parent),
      text_(make_plain_label("status", this)),
      bar_(new QProgressBar(this)),
      stop_(new QToolButton(this)) {
    text_->setWordWrap(false);
    text_->setIndent(8);
    text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);  // A path can be long.
    bar_->setObjectName("progress");
    bar_->setTextVisible(false);
    bar_->setFixedSize(260, 14);
    addWidget(text_, 1);
    addPermanentWidget(bar_);
    stop_->setDefaultAction(stop);
    stop_->setAutoRaise(true);
    stop_->setMaximumHeight(fontMetrics().height() + 2);
    addPermanentWidget(stop_);
    show_session({});
}

void ProgressStrip::show_waiting(const QString& activity) {
    clearMessage();
    stage_.clear();
    text_->setText(activity);
    bar_->setRange(0, 0);
    bar_->show();
    stop_->show();
}

void ProgressStrip::show_stage(const QString& stage) {
    show_waiting(stage);
    stage_ = stage;
}

void ProgressStrip::show_progress(const Results& results) {
    const std::int64_t planned = results.runs.front().info.planned_steps;
    // Run B may take minutes to start or to compile, and a full bar would say that all is done.
    if (!results.report && planned > 0 && results.steps() >= planned) {
        text_->setText(tr("Run A has ended. Waiting for run B's first step…"));
        bar_->setRange(0, 0);
        return;
    }
    text_->setText((planned > 0 ? tr("Step %1 of %2").arg(results.steps()).arg(planned)
                                : tr("Step %1").arg(results.steps())) +
                   (stage_.isEmpty() ? "" : "  ·  " + stage_));
    bar_->setRange(0, static_cast<int>(planned));
    bar_->setValue(static_cast<int>(results.steps()));
}

void ProgressStrip::show_share(double share) {
    constexpr int whole = 1000;
    bar_->setRange(0, whole);
    bar_->setValue(static_cast<int>(share * whole));
}

void ProgressStrip::show_session(const OpenSession& session) {
    bar_->hide();
    stop_->hide();
    if (!session.browser) {
        text_->setText(tr("Ready"));
        return;
    }
    text_->setText(
        tr("%1 in %2 (%3)")
            .arg(to_qt(counted(session.browser->results()->steps(), "step")), to_qt(session.path),
                 locale().formattedDataSize(QFileInfo(from_path(session.path)).size(), 0)));
}

}  // namespace twinrun::ui

#pragma once

#include <QStatusBar>

#include "ui/session_view.h"

class QLabel;
class QProgressBar;
class QToolButton;

namespace twinrun::ui {

/// The status bar: progress while there is work, and otherwise the file that is open.
class ProgressStrip final : public QStatusBar {
public:
    explicit ProgressStrip(QAction* stop, QWidget* parent = nullptr);

    void show_waiting(const QString& activity);
    void show_stage(const QString& stage);
    void show_progress(const Results& results);
    void show_share(double share);

    /// Ends the progress display and describes the session, or says "Ready" if its browser is null.
    void show_session(const OpenSession& session);

private:
    QString stage_;
    QLabel* text_;
    QProgressBar* bar_;
    QToolButton* stop_;
};

}  // namespace twinrun::ui

#pragma once

#include <QWidget>

#include "core/report/answer.h"

class QLabel;

namespace twinrun::ui {

class CodeView;

/// Shows an answer's spotlight, which is the source around the line that it names or a failed run's
/// traceback, and both runs' values.
class ChangeBox final : public QWidget {
public:
    explicit ChangeBox(QWidget* parent);

    /// Hides itself if there is nothing to show.
    void show_answer(const Answer& answer);

    void fit_into(QSize window);

private:
    QLabel* place_;
    CodeView* code_;
    QLabel* values_;
};

}  // namespace twinrun::ui

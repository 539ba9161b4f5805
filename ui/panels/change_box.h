#pragma once

#include <QWidget>

#include "core/report/results.h"

class QLabel;

namespace twinrun::ui {

class CodeView;

/// The verdict's line to change among its neighbours, with both runs' values there. For a run that
/// failed, it has the traceback instead.
class ChangeBox final : public QWidget {
public:
    explicit ChangeBox(QWidget* parent);

    /// Hides itself if there is nothing to show. `results` may be null.
    void show_results(const Results* results);

    [[nodiscard]] bool shows_a_failure() const { return shows_a_failure_; }

    void fit_into(QSize window);

private:
    QLabel* place_;
    CodeView* code_;
    QLabel* values_;
    bool shows_a_failure_ = false;
};

}  // namespace twinrun::ui

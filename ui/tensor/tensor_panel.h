#pragma once

#include <QWidget>

#include "core/workflows/export/export_plan.h"

class QLabel;
class QPushButton;

namespace twinrun::ui {

class SessionView;
class TensorCanvas;

/// The selected layer's tensor in both runs, down to the bits of one element.
class TensorPanel final : public QWidget {
public:
    explicit TensorPanel(SessionView& view);

    /// Sets the plan's step, layer, plane and measure to those that are shown.
    void fill_in_export(ExportPlan& plan) const;

private:
    QWidget* make_controls();
    void show_inspection();
    void show_title();

    SessionView* view_;
    QLabel* title_;
    QLabel* summary_;
    QPushButton* go_to_stored_;
    QWidget* pictures_;
    TensorCanvas* canvas_;
    QWidget* histogram_;
    QLabel* element_;
};

}  // namespace twinrun::ui

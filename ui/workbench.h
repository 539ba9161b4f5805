#pragma once

#include <QMainWindow>

#include "core/workflows/export/export_plan.h"

class QPlainTextEdit;

namespace twinrun::ui {

class PlotsPanel;
class SessionView;
class SetupPanel;
class TensorPanel;
struct Menus;

/// The plots, and the panels in docks around them.
class Workbench final : public QMainWindow {
public:
    /// Adds the panels and their actions to the menus. `arrangement` is a saved result of
    /// `arrangement()`, or empty.
    Workbench(SessionView& view, const Menus& menus, QByteArray arrangement);

    [[nodiscard]] SetupPanel& setup() const { return *setup_; }

    /// What the runs print.
    [[nodiscard]] QPlainTextEdit& output() const { return *output_; }

    void show_stored_output(const Results& results);

    [[nodiscard]] QByteArray arrangement() const {
        return is_arranged_ ? saveState(layout_version) : arrangement_;
    }

    /// Brings a panel to the front.
    void reveal(const QString& name);

    /// Plans an export of the open session as it is shown now. The caller sets the output.
    [[nodiscard]] ExportPlan plan_export(Plot plot) const;

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    /// A saved arrangement of another version lacks panels, and is dropped.
    static constexpr int layout_version = 1;

    void add_panel(const QString& name, const QString& title, QWidget* panel, const Menus& menus);
    [[nodiscard]] QDockWidget* dock(const QString& name) const;
    void reset_layout();

    SessionView* view_;
    PlotsPanel* plots_;
    SetupPanel* setup_;
    TensorPanel* tensor_;
    QPlainTextEdit* output_;
    std::vector<QDockWidget*> docks_;
    /// The dock layout, restored on each show: Qt arranges docks well only at the real window size.
    QByteArray arrangement_;
    bool is_arranged_ = false;
};

}  // namespace twinrun::ui

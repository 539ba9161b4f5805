#pragma once

#include <QMainWindow>

#include "core/workflows/export_plan.h"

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
    /// Lists the panels, and their actions, in the menus. `arrangement` is an earlier one's, or
    /// empty.
    Workbench(SessionView& view, const Menus& menus, QByteArray arrangement);

    [[nodiscard]] SetupPanel& setup() const { return *setup_; }

    /// What the runs print.
    [[nodiscard]] QPlainTextEdit& output() const { return *output_; }

    [[nodiscard]] QByteArray arrangement() const {
        return is_arranged_ ? saveState() : arrangement_;
    }

    /// Brings a panel to the front.
    void reveal(const QString& name);

    /// Of the open session, as it is shown now. It has no output yet.
    [[nodiscard]] ExportPlan plan_export(Plot plot) const;

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    void add_panel(const QString& name, const QString& title, QWidget* panel, const Menus& menus);
    [[nodiscard]] QDockWidget* dock(const QString& name) const;
    void reset_layout();

    SessionView* view_;
    PlotsPanel* plots_;
    SetupPanel* setup_;
    TensorPanel* tensor_;
    QPlainTextEdit* output_;
    std::vector<QDockWidget*> docks_;
    /// Kept while this is hidden: Qt arranges docks well only in a window that has its real size.
    QByteArray arrangement_;
    bool is_arranged_ = false;
};

}  // namespace twinrun::ui

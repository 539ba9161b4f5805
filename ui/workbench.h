#pragma once

#include <QMainWindow>

#include "core/launch/export_plan.h"

namespace twinrun::ui {

class PlotsPanel;
class SessionView;
class SetupPanel;
class TensorPanel;
struct Menus;

/// The plots, and the panels in docks around them.
class Workbench final : public QMainWindow {
public:
    /// Lists the panels, and their actions, in the menus.
    Workbench(SessionView& view, const Menus& menus);

    [[nodiscard]] SetupPanel& setup() const { return *setup_; }

    void reset_layout();

    /// Brings the ops and the tensor to the front.
    void reveal_selection();

    /// Of the open session, as it is shown now. It has no output yet.
    [[nodiscard]] ExportPlan plan_export(Plot plot) const;

private:
    void add_panel(const QString& name, const QString& title, QWidget* panel, const Menus& menus);
    [[nodiscard]] QDockWidget* dock(const QString& name) const;

    SessionView* view_;
    PlotsPanel* plots_;
    SetupPanel* setup_;
    TensorPanel* tensor_;
};

}  // namespace twinrun::ui

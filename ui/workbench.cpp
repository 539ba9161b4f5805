#include "ui/workbench.h"

#include <QDockWidget>
#include <QMenu>

#include "ui/actions.h"
#include "ui/menus.h"
#include "ui/panels/layer_profile.h"
#include "ui/panels/ops_panel.h"
#include "ui/panels/setup_panel.h"
#include "ui/panels/setups_panel.h"
#include "ui/plots/plots_panel.h"
#include "ui/session_view.h"
#include "ui/tensor/tensor_panel.h"

namespace twinrun::ui {

Workbench::Workbench(SessionView& view, const Menus& menus)
    : view_(&view),
      plots_(new PlotsPanel(view)),
      setup_(new SetupPanel(menus.run, menus.stop)),
      tensor_(new TensorPanel(view)) {
    setWindowFlags(Qt::Widget);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setCentralWidget(plots_);
    menus.view->addActions(plots_->actions());
    menus.view->addSeparator();

    add_panel("run", tr("Run"), setup_, menus);
    add_panel("ops", tr("Ops"), new OpsPanel(view), menus);
    add_panel("layers", tr("Layers"), new LayerProfile(view, "layer_profile"), menus);
    add_panel("setups", tr("Set-ups"), make_setups_panel(view), menus);
    add_panel("tensor", tr("Tensor"), tensor_, menus);
    menus.window->addSeparator();
    menus.window->addAction(add_action(this, "reset_layout", tr("&Reset Panels"),
                                       Qt::CTRL | Qt::SHIFT | Qt::Key_0,
                                       [this] { reset_layout(); }));
    reset_layout();
}

void Workbench::add_panel(const QString& name, const QString& title, QWidget* panel,
                          const Menus& menus) {
    auto* added = new QDockWidget(title, this);
    added->setObjectName(name + "_dock");
    added->setWidget(panel);
    const auto number = static_cast<int>(findChildren<QDockWidget*>().size());
    added->toggleViewAction()->setShortcut(Qt::CTRL | static_cast<Qt::Key>(Qt::Key_0 + number));
    connect(added->toggleViewAction(), &QAction::triggered, added, &QWidget::raise);
    menus.window->addAction(added->toggleViewAction());
    if (!panel->actions().isEmpty()) {
        menus.view->addMenu(title)->addActions(panel->actions());
    }
}

QDockWidget* Workbench::dock(const QString& name) const {
    return findChild<QDockWidget*>(name + "_dock");
}

void Workbench::reset_layout() {
    for (QDockWidget* each : findChildren<QDockWidget*>()) {
        each->setFloating(false);
        removeDockWidget(each);
    }
    addDockWidget(Qt::LeftDockWidgetArea, dock("run"));
    addDockWidget(Qt::RightDockWidgetArea, dock("ops"));
    addDockWidget(Qt::RightDockWidgetArea, dock("tensor"));
    for (QDockWidget* each : findChildren<QDockWidget*>()) {
        if (dockWidgetArea(each) == Qt::NoDockWidgetArea) {
            tabifyDockWidget(dock("ops"), each);
        }
        each->show();
    }
    dock("ops")->raise();
    const int character = fontMetrics().averageCharWidth();
    resizeDocks({dock("run"), dock("ops")}, {character * 36, character * 84}, Qt::Horizontal);
    resizeDocks({dock("ops"), dock("tensor")}, {450, 550}, Qt::Vertical);
}

void Workbench::reveal_selection() {
    for (QDockWidget* each : {dock("ops"), dock("tensor")}) {
        each->show();
        each->raise();
    }
}

ExportPlan Workbench::plan_export(Plot plot) const {
    ExportPlan plan{.session = view_->path(), .plot = plot};
    for (const OpenSession& other : view_->pinned()) {
        if (other.path != plan.session) {
            plan.others.push_back(other.path);
        }
    }
    plots_->frame(plan);
    tensor_->frame(plan);
    return plan;
}

}  // namespace twinrun::ui

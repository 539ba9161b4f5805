#include "ui/workbench.h"

#include <QDockWidget>
#include <QMenu>
#include <QPlainTextEdit>
#include <QShowEvent>
#include <QTabBar>
#include <QTabWidget>

#include "ui/actions.h"
#include "ui/layouts.h"
#include "ui/menus.h"
#include "ui/model/model_panel.h"
#include "ui/panels/findings_panel.h"
#include "ui/panels/flow_panel.h"
#include "ui/panels/layer_profile.h"
#include "ui/panels/ops_panel.h"
#include "ui/panels/setup_panel.h"
#include "ui/panels/setups_panel.h"
#include "ui/panels/sources_strip.h"
#include "ui/panels/token_panel.h"
#include "ui/plots/plots_panel.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"
#include "ui/tensor/tensor_panel.h"
#include "ui/theme.h"

namespace twinrun::ui {

namespace {

/// The plots, behind a second tab if the session has a map of tokens.
QWidget* with_tokens(SessionView& view, QWidget* plots) {
    auto* tabs = new QTabWidget;
    tabs->setObjectName("pictures");
    tabs->setDocumentMode(true);
    tabs->addTab(plots, QObject::tr("Steps"));
    const int tokens = tabs->addTab(make_token_panel(view), QObject::tr("Tokens"));
    tabs->tabBar()->hide();
    QObject::connect(&view, &SessionView::results_changed, tabs, [=, &view] {
        const Results* const results = view.results();
        const bool has_tokens = results != nullptr && results->token_map() != nullptr;
        tabs->tabBar()->setVisible(has_tokens);
        tabs->setCurrentIndex(has_tokens && results->runs.front().losses.empty() ? tokens : 0);
    });
    return tabs;
}

}  // namespace

Workbench::Workbench(SessionView& view, const Menus& menus, QByteArray arrangement)
    : view_(&view),
      plots_(new PlotsPanel(view)),
      setup_(new SetupPanel(menus.run, menus.stop)),
      tensor_(new TensorPanel(view)),
      output_(new QPlainTextEdit),
      arrangement_(std::move(arrangement)) {
    output_->setObjectName("output");
    output_->setReadOnly(true);
    output_->setAcceptDrops(false);
    output_->setFont(code_font());
    output_->setFrameShape(QFrame::NoFrame);
    output_->setMaximumBlockCount(5000);
    output_->setPlaceholderText(tr("What the runs print is shown here."));

    setWindowFlags(Qt::Widget);
    setDockOptions(dockOptions() | GroupedDragging);
    setTabPosition(Qt::AllDockWidgetAreas, QTabWidget::North);
    setMenuWidget(make_sources_strip(view));
    setCentralWidget(with_tokens(view, plots_));
    menus.view->addActions(plots_->actions());
    menus.view->addSeparator();

    add_panel("run", tr("Run"), setup_, menus);
    add_panel("ops", tr("Ops"), make_ops_panel(view), menus);
    add_panel("layers", tr("Layers"), make_layer_profile(view, "layer_profile"), menus);
    add_panel("setups", tr("Set-ups"), make_setups_panel(view), menus);
    add_panel("tensor", tr("Tensor"), tensor_, menus);
    add_panel("findings", tr("Findings"), make_findings_panel(view), menus);
    add_panel("output", tr("Output"), output_, menus);
    add_panel("model", tr("Model"), make_model_panel(view), menus);
    add_panel("flow", tr("Flow"), make_flow_panel(view), menus);
    connect(&view, &SessionView::panel_wanted, this, &Workbench::reveal);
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
    // A docked panel's tab names it and moves it, so its title bar would only take room.
    const auto fit_title_bar = [this, added] {
        for (QTabBar* tabs : findChildren<QTabBar*>()) {
            tabs->setElideMode(Qt::ElideNone);
        }
        const bool has_tab = !added->isFloating() && !tabifiedDockWidgets(added).isEmpty();
        if (has_tab != (added->titleBarWidget() != nullptr)) {
            const std::unique_ptr<QWidget> old(added->titleBarWidget());
            added->setTitleBarWidget(has_tab ? new QWidget(added) : nullptr);
        }
    };
    connect(added, &QDockWidget::visibilityChanged, added, fit_title_bar, Qt::QueuedConnection);
    connect(added, &QDockWidget::topLevelChanged, added, fit_title_bar, Qt::QueuedConnection);
    docks_.push_back(added);
    const auto key = static_cast<Qt::Key>(Qt::Key_0 + docks_.size());
    // The shortcut hides a panel that is in sight, and shows one that is closed or behind a tab.
    menus.window->addAction(
        add_action(this, "panel " + name, title, Qt::CTRL | key, [this, name, panel] {
            if (!panel->visibleRegion().isEmpty()) {
                dock(name)->hide();
            } else if (isVisible()) {
                reveal(name);
            }
        }));
    if (!panel->actions().isEmpty()) {
        menus.view->addMenu(title)->addActions(panel->actions());
    }
}

QDockWidget* Workbench::dock(const QString& name) const {
    return findChild<QDockWidget*>(name + "_dock");
}

void Workbench::reset_layout() {
    for (QDockWidget* each : docks_) {
        each->setFloating(false);
        removeDockWidget(each);
    }
    // On a small screen, all panels share one side.
    const bool is_small = window()->width() < 1150 || window()->height() < small_window_height;
    const auto stacks = is_small ? QList<QStringList>{{"run", "findings", "model", "ops", "flow",
                                                       "tensor", "layers", "setups", "output"}}
                                 : QList<QStringList>{{"run", "model"},
                                                      {"ops", "layers", "setups", "output"},
                                                      {"tensor", "findings", "flow"}};
    for (const QStringList& tabs : stacks) {
        const bool is_left = !is_small && tabs == stacks.front();
        addDockWidget(is_left ? Qt::LeftDockWidgetArea : Qt::RightDockWidgetArea,
                      dock(tabs.front()));
    }
    for (const QStringList& tabs : stacks) {
        for (const QString& name : tabs) {
            if (name != tabs.front()) {
                tabifyDockWidget(dock(tabs.front()), dock(name));
            }
            dock(name)->show();
        }
        dock(tabs.front())->raise();
    }
    if (is_small) {
        resizeDocks({dock("run")}, {width() * 43 / 100}, Qt::Horizontal);
        return;
    }
    const int character = fontMetrics().averageCharWidth();
    resizeDocks({dock("run"), dock("ops")},
                {std::min(character * 54, width() * 23 / 100),
                 std::min(character * 90, width() * 36 / 100)},
                Qt::Horizontal);
    resizeDocks({dock("ops"), dock("tensor")}, {500, 500}, Qt::Vertical);
}

void Workbench::reveal(const QString& name) {
    // This is queued, because a pending showEvent may restore an arrangement that hides the panel.
    QMetaObject::invokeMethod(
        this,
        [wanted = dock(name)] {
            wanted->show();
            wanted->raise();
        },
        Qt::QueuedConnection);
}

void Workbench::showEvent(QShowEvent* /*event*/) {
    const auto arrange = [this] {
        if (isVisible() && !std::exchange(is_arranged_, true) &&
            !restoreState(arrangement_, layout_version)) {
            reset_layout();
        }
    };
    QMetaObject::invokeMethod(this, arrange, Qt::QueuedConnection);
}

void Workbench::hideEvent(QHideEvent* event) {
    if (event->spontaneous() || !std::exchange(is_arranged_, false)) {
        return;
    }
    arrangement_ = saveState(layout_version);
    for (QDockWidget* each : docks_) {
        if (each->isFloating()) {
            each->hide();
        }
    }
}

void Workbench::show_stored_output(const Results& results) {
    QStringList lines;
    for (std::size_t run = 0; run < results.runs.size(); ++run) {
        for (const QString& line :
             to_qt(results.runs[run].end.output).split('\n', Qt::SkipEmptyParts)) {
            lines << to_qt(run_label(run)) + "| " + line;
        }
    }
    output_->setPlainText(lines.join('\n'));
}

ExportPlan Workbench::plan_export(Plot plot) const {
    ExportPlan plan{.session = view_->path(), .plot = plot};
    for (const OpenSession& other : view_->pinned()) {
        if (other.path != plan.session && (plot == Plot::growth || plot == Plot::summary)) {
            plan.others.push_back(other.path);
        }
    }
    plots_->fill_in_export(plan);
    tensor_->fill_in_export(plan);
    return plan;
}

}  // namespace twinrun::ui

#include "ui/menus.h"

#include <QApplication>
#include <QClipboard>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QStatusBar>

#include "core/report/markdown_report.h"
#include "core/results/masking.h"
#include "core/trials/record_request.h"
#include "core/workflows/other_runs.h"
#include "ui/actions.h"
#include "ui/file_dialogs.h"
#include "ui/qt_text.h"
#include "ui/session_view.h"

namespace twinrun::ui {
namespace {

QAction* add_menu_item(QMenu* menu, const char* name, const char* text,
                       const QKeySequence& shortcut, const std::function<void()>& on_trigger = {}) {
    return add_action(menu, name, QObject::tr(text), shortcut, on_trigger);
}

/// The first folder that keeps what the run wrote, or nothing.
std::string files_of_run(const Results& results, Side run) {
    const auto found = std::ranges::find(results.kept_files, run, &KeptFolder::run);
    return found == results.kept_files.end() ? "" : found->folder;
}

void show_about(QWidget* parent) {
    QMessageBox::about(
        parent, QObject::tr("About twinrun"),
        QObject::tr(
            "<h3>twinrun %1</h3><p>Finds where and why two training runs with one seed "
            "differ.</p><p>The window uses Qt, HDF5 and QCustomPlot (GPL-3.0-or-later).</p>")
            .arg(QApplication::applicationVersion()));
}

}  // namespace

Menus::Menus(QMainWindow* main_window, SessionView& session) {
    QMenuBar* bar = main_window->menuBar();
    add_file_menu(bar->addMenu(QObject::tr("&File")), main_window, session);

    QMenu* runs = bar->addMenu(QObject::tr("&Run"));
    run = add_menu_item(runs, "run", "&Run", Qt::CTRL | Qt::Key_R);
    stop = add_menu_item(runs, "stop", "&Stop", Qt::CTRL | Qt::Key_Period);
    runs->addSeparator();
    explain = add_menu_item(runs, "explain", "&Explain", Qt::CTRL | Qt::Key_E);
    explain->setToolTip(QObject::tr("Run up to the origin again, and replay that op many times"));
    fix = add_menu_item(runs, "fix", "&Fix it", Qt::CTRL | Qt::SHIFT | Qt::Key_F);
    fix->setToolTip(QObject::tr("Find the smallest change that makes the runs identical"));
    weigh = add_menu_item(runs, "weigh", "Does It &Matter?", Qt::CTRL | Qt::SHIFT | Qt::Key_M);
    weigh->setToolTip(QObject::tr("Run a copy and another seed, and compare the final losses"));

    copy_fix = add_menu_item(runs, "copy_fix", "&Copy the Fix", Qt::CTRL | Qt::SHIFT | Qt::Key_C,
                             [&session, main_window] {
                                 const QString text = to_qt(session.answer().to_paste());
                                 QApplication::clipboard()->setText(text);
                                 main_window->statusBar()->showMessage(
                                     QObject::tr("Copied: %1").arg(text.simplified()), 6000);
                             });
    copy_fix->setIconText(QObject::tr("Copy fix"));
    copy_fix->setToolTip(
        QObject::tr("Copy the code or the command to use, or else the advice and its line"));

    add_go_menu(bar->addMenu(QObject::tr("&Go")), session);

    view = bar->addMenu(QObject::tr("&View"));
    pin = add_menu_item(view, "pin", "&Keep This Session on the Divergence Plot",
                        Qt::CTRL | Qt::Key_K);
    pin_file = add_menu_item(view, "pin_file", "Add &Sessions to the Divergence Plot…",
                             Qt::CTRL | Qt::SHIFT | Qt::Key_O);
    unpin = add_menu_item(view, "unpin", "&Remove the Other Sessions",
                          Qt::CTRL | Qt::SHIFT | Qt::Key_K, [&session] { session.unpin_all(); });
    view->addSeparator();

    window = bar->addMenu(QObject::tr("&Window"));
    add_menu_item(window, "leave_editor", "&Leave the Text Field", Qt::Key_Escape,
                  [main_window] { main_window->setFocus(); });
    add_menu_item(bar->addMenu(QObject::tr("&Help")), "about", "&About twinrun", Qt::Key_F1,
                  [main_window] { show_about(main_window); });
}

void Menus::add_file_menu(QMenu* menu, QMainWindow* main_window, SessionView& session) {
    start_page = add_menu_item(menu, "start_page", "S&tart Page", Qt::CTRL | Qt::Key_N);
    start_page->setCheckable(true);
    open = add_menu_item(menu, "open", "&Open…", QKeySequence::Open);
    previous = add_menu_item(menu, "previous_session", "Pre&vious Session", Qt::ALT | Qt::Key_Left);
    paste = add_menu_item(menu, "paste", "&Paste Two Logs", QKeySequence::Paste);
    open_sample = add_menu_item(menu, "open_sample", "Open the Sa&mple", Qt::CTRL | Qt::Key_M);
    save_as = add_menu_item(menu, "save_as", "&Save As…", Qt::CTRL | Qt::Key_S);
    QMenu* to = menu->addMenu(QObject::tr("&Export"));
    export_report = add_menu_item(to, "export_report", "Re&port for a Colleague…",
                                  Qt::CTRL | Qt::SHIFT | Qt::Key_P);
    exports = {
        {Plot::summary, add_menu_item(to, "export_summary", "&Summary…", Qt::CTRL | Qt::Key_P)},
        {Plot::loss, add_menu_item(to, "export_loss", "&Loss…", Qt::CTRL | Qt::Key_L)},
        {Plot::growth, add_menu_item(to, "export_growth", "&Divergence…", Qt::CTRL | Qt::Key_G)},
        {Plot::layers, add_menu_item(to, "export_layers", "La&yers…", Qt::CTRL | Qt::Key_H)},
        {Plot::tensor, add_menu_item(to, "export_tensor", "&Tensor…", Qt::CTRL | Qt::Key_T)}};
    export_reproducer =
        add_menu_item(to, "export_reproducer", "&Reproducer…", Qt::CTRL | Qt::SHIFT | Qt::Key_E);
    copy_report = add_menu_item(menu, "copy_report", "&Copy the Report as Markdown",
                                Qt::CTRL | Qt::SHIFT | Qt::Key_D, [&session] {
                                    QApplication::clipboard()->setText(
                                        to_qt(to_markdown(for_passing_on(*session.results()))));
                                });
    const auto opener = [&session](Side side) {
        return [&session, side] { open_folder(files_of_run(*session.results(), side)); };
    };
    open_files = {add_menu_item(menu, "open_files_a", "Open Run &A's Files",
                                Qt::CTRL | Qt::SHIFT | Qt::Key_A, opener(Side::a)),
                  add_menu_item(menu, "open_files_b", "Open Run &B's Files",
                                Qt::CTRL | Qt::SHIFT | Qt::Key_B, opener(Side::b))};
    delete_session =
        add_menu_item(menu, "delete_session", "&Delete This Session…", Qt::CTRL | Qt::Key_Delete);
    menu->addSeparator();
    add_menu_item(menu, "quit", "&Quit", Qt::CTRL | Qt::Key_Q,
                  [main_window] { main_window->close(); });
}

void Menus::add_go_menu(QMenu* menu, SessionView& session) {
    first_difference = add_menu_item(menu, "first_difference", "First &Difference", Qt::Key_D,
                                     [&session] { session.select_first_difference(); });
    menu->addSeparator();
    const auto by = [&session](StepIndex steps) {
        return [&session, steps] { session.move_by(steps); };
    };
    add_menu_item(menu, "next_step", "&Next Step", Qt::Key_Right, by(1));
    add_menu_item(menu, "previous_step", "&Previous Step", Qt::Key_Left, by(-1));
    add_menu_item(menu, "ten_on", "Ten Steps &On", Qt::SHIFT | Qt::Key_Right, by(10));
    add_menu_item(menu, "ten_back", "Ten Steps &Back", Qt::SHIFT | Qt::Key_Left, by(-10));
    add_menu_item(menu, "first_step", "&First Step", Qt::CTRL | Qt::Key_Left,
                  [&session] { session.select_step(0); });
    add_menu_item(menu, "last_step", "&Last Step", Qt::CTRL | Qt::Key_Right, [&session] {
        session.select_step(session.results() != nullptr ? session.results()->end_step() - 1 : 0);
    });
}

void Menus::enable_for(bool is_busy, const SessionView& session) const {
    const Results* const shown = session.results();
    const bool is_stored = !is_busy && shown != nullptr;
    for (QAction* action : {start_page, open, paste, open_sample, run}) {
        action->setEnabled(!is_busy);
    }
    stop->setEnabled(is_busy);
    for (QAction* action : {save_as, export_report, copy_report, delete_session}) {
        action->setEnabled(is_stored);
    }
    copy_fix->setEnabled(!session.is_live() && !session.answer().to_paste().empty());
    for (const auto& [plot, action] : exports) {
        action->setEnabled(is_stored && has_plot(*shown, plot));
    }
    const auto& inspection = session.inspection();
    exports.at(Plot::tensor)->setEnabled(is_stored && inspection && inspection->shown() != nullptr);
    const Finding* const first = shown != nullptr ? shown->first_difference() : nullptr;
    first_difference->setEnabled(shown != nullptr && shown->focus() != nullptr);
    for (const Side side : {Side::a, Side::b}) {
        open_files.at(static_cast<std::size_t>(side))
            ->setEnabled(is_stored && !files_of_run(*shown, side).empty());
    }
    const bool can_follow_up = is_stored && first != nullptr && can_run_again(shown->runs);
    const bool is_explained =
        is_stored && shown->trials.explanation && !shown->trials.explanation->replays.empty();
    explain->setEnabled(can_follow_up && !is_explained && first->is_in_a_kernel());
    // Two versions, and a run and its resume, are mended in their code.
    fix->setEnabled(can_follow_up && !shown->rounding && shown->shift_of(1) == 0);
    weigh->setEnabled(is_stored && first != nullptr && shown->trials.others.empty() &&
                      can_weigh(*shown));
    export_reproducer->setEnabled(is_explained);
    pin->setEnabled(is_stored && has_plot(*shown, Plot::growth));
    pin_file->setEnabled(is_stored);
    unpin->setEnabled(!session.pinned().empty());
}

}  // namespace twinrun::ui

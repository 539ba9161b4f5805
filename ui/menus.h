#pragma once

#include <array>
#include <map>

#include "core/view/plots.h"

class QAction;
class QMainWindow;
class QMenu;

namespace twinrun::ui {

class SessionView;

/// The menu bar. Actions that need only the SessionView are connected here, the rest in MainWindow.
struct Menus {
    Menus(QMainWindow* main_window, SessionView& session);

    void enable_for(bool is_busy, const SessionView& session) const;

    // Panels add their own actions to these two menus.
    QMenu* view = nullptr;
    QMenu* window = nullptr;

    QAction* start_page = nullptr;
    QAction* open = nullptr;
    QAction* previous = nullptr;
    QAction* paste = nullptr;
    QAction* open_sample = nullptr;
    QAction* save_as = nullptr;
    std::map<Plot, QAction*> exports;
    QAction* export_report = nullptr;
    QAction* copy_report = nullptr;
    std::array<QAction*, 2> open_files{};
    QAction* delete_session = nullptr;
    QAction* copy_fix = nullptr;
    QAction* export_reproducer = nullptr;
    QAction* run = nullptr;
    QAction* stop = nullptr;
    QAction* explain = nullptr;
    QAction* fix = nullptr;
    QAction* weigh = nullptr;
    QAction* first_difference = nullptr;
    QAction* pin = nullptr;
    QAction* pin_file = nullptr;
    QAction* unpin = nullptr;

private:
    void add_file_menu(QMenu* menu, QMainWindow* main_window, SessionView& session);
    void add_go_menu(QMenu* menu, SessionView& session);
};

}  // namespace twinrun::ui

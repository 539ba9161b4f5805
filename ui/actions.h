#pragma once

// A panel makes its own actions, and the window lists them in a menu.

#include <QMenu>
#include <functional>

class QToolButton;

namespace twinrun::ui {

/// Adds it to the owner's actions. `name` is its object name.
QAction* add_action(QWidget* owner, const QString& name, const QString& text,
                    const QKeySequence& shortcut, const std::function<void()>& on_trigger);

/// A submenu of which one entry is checked. A shortcut moves on to the next that is enabled.
class ChoiceMenu final : public QMenu {
    Q_OBJECT

public:
    /// Adds itself to the owner's actions.
    ChoiceMenu(QWidget* owner, const QString& name, const QString& title,
               const QStringList& choices, const QKeySequence& next);

    [[nodiscard]] int current() const;

    /// Does not count as a choice by the user.
    void set_current(int choice);
    [[nodiscard]] QAction* entry(int choice) const { return actions().at(choice); }

    /// Shows the current entry, and opens this menu.
    QToolButton* make_button(QWidget* parent);

signals:
    void chosen(int choice);
    void current_changed();

private:
    void choose_next();

    QActionGroup* group_;
};

}  // namespace twinrun::ui

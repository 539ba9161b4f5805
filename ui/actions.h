#pragma once

// A panel makes its own actions, and the window lists them in a menu.

#include <QMenu>
#include <functional>

class QLineEdit;
class QToolButton;

namespace twinrun::ui {

/// Makes an action with the object name `name`, and adds it to the owner's actions.
QAction* add_action(QWidget* owner, const QString& name, const QString& text,
                    const QKeySequence& shortcut, const std::function<void()>& on_trigger);

/// Makes a flat button with a short text for the action. Its tooltip gives the full one, and the
/// key.
QToolButton* make_tool_button(QAction* action, const QString& text, QWidget* parent);

/// Makes a search field that gets the focus only by a click, so that the single keys keep working.
QLineEdit* make_search_field(const QString& name, const QString& hint, QWidget* parent);

/// A submenu in which one entry is checked. The shortcut `next` picks the next enabled entry.
class ChoiceMenu final : public QMenu {
    Q_OBJECT

public:
    /// Adds itself to the owner's actions.
    ChoiceMenu(QWidget* owner, const QString& name, const QString& title,
               const QStringList& choices, const QKeySequence& next);

    [[nodiscard]] int current() const;

    /// Checks an entry without emitting `chosen`, which is only for the user's choices.
    void set_current(int choice);
    [[nodiscard]] QAction* entry(int choice) const { return actions().at(choice); }

    /// Makes a button that shows the current entry and opens this menu.
    QToolButton* make_button(QWidget* parent);

signals:
    void chosen(int choice);
    void current_changed();

private:
    void choose_next();

    QActionGroup* group_;
};

}  // namespace twinrun::ui

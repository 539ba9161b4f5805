#include "ui/actions.h"

#include <QActionGroup>
#include <QLineEdit>
#include <QToolButton>

namespace twinrun::ui {

QAction* add_action(QWidget* owner, const QString& name, const QString& text,
                    const QKeySequence& shortcut, const std::function<void()>& on_trigger) {
    auto* action = new QAction(text, owner);
    action->setObjectName(name);
    action->setShortcut(shortcut);
    if (on_trigger) {
        QObject::connect(action, &QAction::triggered, owner, on_trigger);
    }
    owner->addAction(action);
    return action;
}

QToolButton* make_tool_button(QAction* action, const QString& text, QWidget* parent) {
    action->setIconText(text);
    action->setToolTip(
        QString("%1 (%2)").arg(action->text().remove('&'), action->shortcut().toString()));
    auto* button = new QToolButton(parent);
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    return button;
}

QLineEdit* make_search_field(const QString& name, const QString& hint, QWidget* parent) {
    auto* field = new QLineEdit(parent);
    field->setObjectName(name);
    field->setPlaceholderText(hint);
    field->setClearButtonEnabled(true);
    field->setFocusPolicy(Qt::ClickFocus);
    return field;
}

ChoiceMenu::ChoiceMenu(QWidget* owner, const QString& name, const QString& title,
                       const QStringList& choices, const QKeySequence& next)
    : QMenu(title, owner), group_(new QActionGroup(this)) {
    setObjectName(name);
    setToolTipsVisible(true);
    for (int choice = 0; choice < choices.size(); ++choice) {
        QAction* action = add_action(this, name + " " + choices[choice], choices[choice], {},
                                     [this, choice] { emit chosen(choice); });
        action->setCheckable(true);
        group_->addAction(action);
    }
    addSeparator();
    add_action(this, name + " next", tr("Next"), next, [this] { choose_next(); });
    connect(this, &ChoiceMenu::chosen, this, &ChoiceMenu::current_changed);
    set_current(0);
    owner->addAction(menuAction());
}

int ChoiceMenu::current() const {
    return static_cast<int>(group_->actions().indexOf(group_->checkedAction()));
}

void ChoiceMenu::set_current(int choice) {
    entry(choice)->setChecked(true);
    emit current_changed();
}

void ChoiceMenu::choose_next() {
    const auto count = static_cast<int>(group_->actions().size());
    for (int ahead = 1; ahead < count; ++ahead) {
        if (QAction* next = entry((current() + ahead) % count); next->isEnabled()) {
            next->trigger();
            return;
        }
    }
}

QToolButton* ChoiceMenu::make_button(QWidget* parent) {
    auto* button = new QToolButton(parent);
    button->setMenu(this);
    button->setPopupMode(QToolButton::InstantPopup);
    button->setAutoRaise(true);
    button->setToolTip(QString(title()).remove('&'));
    const auto follow = [this, button] {
        button->setText(entry(current())->text() + "  ");  // The spaces make room for the arrow.
        button->adjustSize();
    };
    connect(this, &ChoiceMenu::current_changed, button, follow);
    follow();
    return button;
}

}  // namespace twinrun::ui

#pragma once

#include <QMessageBox>
#include <functional>

namespace twinrun::ui {

struct Confirmation {
    QString title;
    QString text;    ///< Shown as plain text, because it may come from a user's file.
    QString button;  ///< The label of the button that agrees.
    QMessageBox::ButtonRole role;
};

/// Calls `then` once the user has agreed. Cancel is the default, so a stray Enter does no harm.
void confirm(QWidget* parent, const Confirmation& asked, const std::function<void()>& then);

}  // namespace twinrun::ui

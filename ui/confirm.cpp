#include "ui/confirm.h"

#include <QPushButton>

namespace twinrun::ui {

void confirm(QWidget* parent, const Confirmation& asked, const std::function<void()>& then) {
    auto* question =
        new QMessageBox(QMessageBox::Warning, asked.title, asked.text, QMessageBox::Cancel, parent);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* const agree = question->addButton(asked.button, asked.role);
    agree->setObjectName("agree");
    question->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(agree, &QPushButton::clicked, parent, then);
    question->open();
}

}  // namespace twinrun::ui

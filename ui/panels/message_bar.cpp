#include "ui/panels/message_bar.h"

#include <QPushButton>

#include "ui/layouts.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

MessageBar::MessageBar(QWidget* parent) : Callout(parent), text_(make_plain_label("error", this)) {
    setObjectName("message_bar");
    set_accent(colours::orange, 0.3F);
    auto* dismiss = new QPushButton(tr("Dismiss"), this);
    connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
    auto* layout = make_layout<QHBoxLayout>(this, {16, 8, 16, 8});
    layout->addWidget(text_, 1);
    layout->addWidget(dismiss);
    hide();
}

void MessageBar::show_error(const QString& message) {
    text_->setText(message);
    show();
}

}  // namespace twinrun::ui

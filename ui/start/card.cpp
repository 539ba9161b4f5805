#include "ui/start/card.h"

#include <QPainter>

#include "ui/colours.h"
#include "ui/layouts.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {

Card::Card(const QString& title, const QString& description, const QString& verb) {
    setAccessibleName(title);
    setAccessibleDescription(description);
    setAttribute(Qt::WA_Hover);
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Minimum);
    const auto add = [this](QBoxLayout* layout, const QString& text, QPalette::ColorRole role) {
        QLabel* label = make_plain_label({}, this);
        label->setText(text);
        label->setForegroundRole(role);
        label->setAttribute(Qt::WA_TransparentForMouseEvents);
        layout->addWidget(label);
        return label;
    };
    auto* layout = make_layout<QVBoxLayout>(this, {14, 10, 14, 12});
    auto* top = new QHBoxLayout;
    layout->addLayout(top);
    add(top, title, QPalette::Text)->setFont(heading_font(1.15));
    QLabel* const action = add(top, verb + " ›", QPalette::Text);
    action->setWordWrap(false);
    action->setMinimumWidth(0);
    top->setStretch(0, 1);
    add(layout, description, QPalette::PlaceholderText);
    layout->addStretch();
}

QSize Card::sizeHint() const {
    return layout()->minimumSize();  // The real height follows from the text and the width.
}

void Card::paintEvent(QPaintEvent* /*event*/) {
    const bool is_hot = isEnabled() && (underMouse() || hasFocus());
    const QColor ground = palette().color(QPalette::Base);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setBrush(colours::blend(colours::blue, ground, is_hot ? 0.07F : 0));
    painter.setPen(is_hot ? colours::blue
                          : colours::blend(palette().color(QPalette::Text), ground, 0.2F));
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
}

}  // namespace twinrun::ui

#include "ui/panels/change_box.h"

#include "ui/layouts.h"
#include "ui/panels/code_view.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

ChangeBox::ChangeBox(QWidget* parent)
    : QWidget(parent),
      place_(make_plain_label("change_at", this)),
      code_(new CodeView("change_source", this)),
      values_(make_plain_label("change_values", this)) {
    place_->setWordWrap(false);
    place_->setForegroundRole(QPalette::PlaceholderText);
    code_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    values_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    place_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    code_->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    code_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    auto* layout = make_layout<QVBoxLayout>(this, {}, 1);
    layout->addWidget(place_);
    layout->addWidget(code_);
    layout->addWidget(values_);
    hide();
}

void ChangeBox::fit_into(QSize window) {
    setMinimumWidth(window.width() * 2 / 5);
    code_->setFixedHeight(code_->height_for(window.height() < small_window_height ? 3 : 5));
}

void ChangeBox::show_answer(const Answer& answer) {
    const Section& spotlight = answer.spotlight;
    const bool has_code = !spotlight.lines.empty();
    code_->show_lines(to_qt(join(spotlight.lines, "\n")).split('\n'),
                      static_cast<qsizetype>(spotlight.marked.value_or(0)));
    constexpr qsizetype longest = 150;
    const QString values = to_qt(join(answer.values, "  ·  "));
    values_->setText(values.size() > longest ? values.first(longest) + "…" : values);
    values_->setToolTip(plain_tooltip(values));
    values_->setVisible(!values.isEmpty());
    place_->setText(to_qt(spotlight.title));
    place_->setVisible(has_code);
    code_->setVisible(has_code);
    setVisible(has_code || !values.isEmpty());
}

}  // namespace twinrun::ui

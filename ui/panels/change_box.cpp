#include "ui/panels/change_box.h"

#include "core/report/change.h"
#include "core/report/closer_look_sentences.h"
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

void ChangeBox::show_results(const Results* results) {
    shows_a_failure_ = false;
    if (results == nullptr) {
        hide();
        return;
    }
    for (const RunOverview& run : results->runs) {
        const QString last_words = to_qt(run.end.message).section('\n', 1);
        if (run.end.ending == Ending::failed && !last_words.isEmpty() && !shows_a_failure_) {
            shows_a_failure_ = true;
            code_->show_traceback(last_words);
        }
    }
    Change change = shows_a_failure_ ? Change() : change_of(*results, 3).value_or(Change());
    if (change.source) {
        code_->show_excerpt(*change.source);
    }
    const auto& kept = results->closer_look.origin_values;
    if (const Origin* const first = results->first_difference();
        change.source && change.values.empty() && kept && !kept->operands.empty() &&
        first != nullptr) {
        change.values = {(kept->are_from_other_runs ? "In a second pair: " : "") +
                         describe_values(*kept, *first).front()};
    }
    constexpr qsizetype longest = 150;
    const QString values = to_qt(join(change.values, "; "));
    values_->setText(values.size() > longest ? values.first(longest) + "…" : values);
    values_->setToolTip(plain_tooltip(values));
    values_->setVisible(!values.isEmpty());
    place_->setText(tr("The line to change: %1").arg(to_qt(change.place)));
    place_->setVisible(change.source.has_value());
    code_->setVisible(change.source || shows_a_failure_);
    setVisible(change.source || shows_a_failure_ || !values.isEmpty());
}

}  // namespace twinrun::ui

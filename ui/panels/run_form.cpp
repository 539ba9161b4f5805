#include "ui/panels/run_form.h"

#include <QSpinBox>

#include "ui/theme.h"

namespace twinrun::ui {

RunForm::RunForm(const QString& description)
    : rows_(new QFormLayout(this)), description_(make_plain_label("description", this)) {
    rows_->setContentsMargins(8, 0, 8, 0);
    rows_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    description_->setForegroundRole(QPalette::PlaceholderText);
    rows_->addRow(description_);
    describe(description);
}

void RunForm::describe(const QString& description) {
    description_->setText(description);
}

void RunForm::show_rows(int first, int end, bool shows) {
    for (int row = first; row < end; ++row) {
        for (const auto role : {QFormLayout::LabelRole, QFormLayout::FieldRole}) {
            if (const QLayoutItem* const item = rows_->itemAt(row, role)) {
                item->widget()->setVisible(shows);
            }
        }
    }
}

QLabel* RunForm::add_heading(const QString& text) {
    auto* heading = new QLabel(text);
    heading->setFont(heading_font());
    heading->setContentsMargins(0, 10, 0, 0);
    heading->setIndent(0);
    rows_->addRow(heading);
    return heading;
}

QSpinBox* RunForm::add_number(const QString& title, const char* name, int minimum, int value) {
    auto* number = new QSpinBox;
    number->setObjectName(name);
    number->setRange(minimum, 999'999'999);
    number->setValue(value);
    rows_->addRow(title, number);
    return number;
}

void RunForm::add_recording_rows() {
    add_heading(tr("Recording"));
    level_ = add_choice<Level>(tr("Level"), "level",
                               tr("How much each step records. If the runs part at a cheaper level "
                                  "than ops,\nthey are run again with the ops around that step."));
    level_->setCurrentIndex(static_cast<int>(Level::ops));
    tensors_ = add_choice<TensorPolicy>(
        tr("Full tensors"), "tensors",
        tr("Which steps' layer tensors are stored in full. auto: steps 0, 1, 2, 4, 8, …\n"
           "Distances at other steps are estimates."));
    copies_ = add_number(tr("Copies"), "copies", 2, 2);
    copies_->setMaximum(most_copies);
    copies_->setToolTip(
        tr("With more than two, the divergence plot shows the band of their "
           "distances from run A."));
}

std::int64_t RunForm::copies() const {
    return copies_->value();
}

Level RunForm::level() const {
    return static_cast<Level>(level_->currentIndex());
}

TensorSettings RunForm::tensors() const {
    return {static_cast<TensorPolicy>(tensors_->currentIndex())};
}

}  // namespace twinrun::ui

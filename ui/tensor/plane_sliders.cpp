#include "ui/tensor/plane_sliders.h"

#include <QGridLayout>
#include <QLabel>
#include <QSlider>

#include "core/tensors/tensor_difference.h"

namespace twinrun::ui {

PlaneSliders::PlaneSliders(QWidget* parent) : QWidget(parent), grid_(new QGridLayout(this)) {
    grid_->setContentsMargins({});
    grid_->setVerticalSpacing(0);
}

void PlaneSliders::add_row() {
    const auto row = static_cast<int>(rows_.size());
    const auto& [label, slider] =
        rows_.emplace_back(new QLabel(this), new QSlider(Qt::Horizontal, this));
    slider->setObjectName(QString("dim %1").arg(row));
    slider->setPageStep(1);
    label->setMinimumWidth(fontMetrics().horizontalAdvance("dim 0: 000"));
    grid_->addWidget(label, row, 0);
    grid_->addWidget(slider, row, 1);
    connect(slider, &QSlider::valueChanged, this, &PlaneSliders::choose);
}

void PlaneSliders::show_plane(const std::vector<std::int64_t>& sizes, std::int64_t plane) {
    while (rows_.size() < sizes.size()) {
        add_row();
    }
    const std::vector<std::int64_t> place = coordinates_of(plane, sizes);
    for (std::size_t axis = 0; axis < rows_.size(); ++axis) {
        const auto& [label, slider] = rows_[axis];
        const bool has_choice = axis < sizes.size() && sizes[axis] > 1;
        const QSignalBlocker not_a_choice(slider);
        slider->setMaximum(has_choice ? static_cast<int>(sizes[axis] - 1) : 0);
        slider->setValue(has_choice ? static_cast<int>(place[axis]) : 0);
        slider->setVisible(has_choice);
        label->setText(tr("dim %1: %2").arg(axis).arg(slider->value()));
        label->setVisible(has_choice);
    }
}

void PlaneSliders::choose() {
    std::int64_t plane = 0;
    for (const auto& [label, slider] : rows_) {
        plane = plane * (slider->maximum() + 1) + slider->value();
    }
    emit plane_chosen(plane);
}

}  // namespace twinrun::ui

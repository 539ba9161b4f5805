#pragma once

#include <QWidget>

class QGridLayout;
class QLabel;
class QSlider;

namespace twinrun::ui {

/// A slider for each dimension that the images do not show.
class PlaneSliders final : public QWidget {
    Q_OBJECT

public:
    explicit PlaneSliders(QWidget* parent);

    void show_plane(const std::vector<std::int64_t>& sizes, std::int64_t plane);

signals:
    void plane_chosen(std::int64_t plane);

private:
    void add_row();
    void choose();

    QGridLayout* grid_;
    std::vector<std::pair<QLabel*, QSlider*>> rows_;
};

}  // namespace twinrun::ui

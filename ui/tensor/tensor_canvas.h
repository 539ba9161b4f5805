#pragma once

#include <QWidget>

#include "ui/tensor/tensor_scene.h"

namespace twinrun::ui {

class ReadQueue;

/// Shows a TensorScene, with one pan and zoom for its three images.
class TensorCanvas final : public QWidget {
    Q_OBJECT

public:
    TensorCanvas(ReadQueue& reader, QWidget* parent);

    /// Takes null, or an inspection with a tensor. Plane and zoom are kept for the same layer.
    void show_inspection(std::shared_ptr<const Inspection> inspection);

    void set_plane(std::int64_t plane);
    void set_kind(DifferenceKind kind);
    void flip();
    void mark_collisions(bool marks);
    void reset_zoom();

    /// Zooms in on the element that differs most.
    void zoom_to_worst();

    [[nodiscard]] const TensorScene& scene() const { return scene_; }

signals:
    /// The tensor, the plane or the element in focus has changed.
    void scene_changed();

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    [[nodiscard]] PlaneLayout layout_of_tensor() const;
    [[nodiscard]] std::optional<QPointF> cell_at(QPointF point) const;
    void set_window(QRectF window);
    void set_focus(std::optional<std::int64_t> index);
    void request_images();

    ReadQueue* reader_;
    TensorScene scene_;  ///< Keeps its old images until those for a new choice are rendered.
    QPointF dragged_from_;
};

}  // namespace twinrun::ui

#include "ui/tensor/tensor_canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "core/tensors/elements.h"
#include "ui/read_queue.h"

namespace twinrun::ui {

TensorCanvas::TensorCanvas(ReadQueue& reader, QWidget* parent) : QWidget(parent), reader_(&reader) {
    setObjectName("tensor_canvas");
    setMouseTracking(true);
    setFocusPolicy(Qt::ClickFocus);  // A click here takes the focus away from a text field.
    setMinimumSize(300, 60);
    setCursor(Qt::CrossCursor);
}

PlaneLayout TensorCanvas::layout_of_tensor() const {
    return PlaneLayout(scene_.inspection->shown()->shape);
}

void TensorCanvas::show_inspection(std::shared_ptr<const Inspection> inspection) {
    const auto before = std::exchange(scene_.inspection, std::move(inspection));
    const auto& now = scene_.inspection;
    if (!now || !before || before->layer.key != now->layer.key ||
        before->shown()->shape != now->shown()->shape) {
        scene_.images = nullptr;
        const DifferenceKind kind = scene_.choice.kind;
        scene_.choice = now ? default_choice(*now) : PlaneChoice();
        scene_.choice.kind = kind;
    }
    request_images();
}

void TensorCanvas::set_plane(std::int64_t plane) {
    if (std::exchange(scene_.choice.plane, plane) != plane) {
        request_images();
    }
}

void TensorCanvas::set_kind(DifferenceKind kind) {
    scene_.choice.kind = kind;
    request_images();
}

void TensorCanvas::flip() {
    scene_.is_flipped = !scene_.is_flipped;
    update();
}

void TensorCanvas::mark_collisions(bool marks) {
    scene_.marks_collisions = marks;
    update();
}

void TensorCanvas::reset_zoom() {
    if (scene_.inspection) {
        set_window(default_choice(*scene_.inspection).window);
    }
}

void TensorCanvas::zoom_to_worst() {
    if (!scene_.inspection || !scene_.inspection->difference) {
        return;
    }
    constexpr double cells_across = 12;
    const PlaneLayout layout = layout_of_tensor();
    const std::int64_t worst = scene_.inspection->difference->worst;
    const auto [row, column] = std::div(worst % layout.plane_size(), layout.columns);
    set_plane(worst / layout.plane_size());
    set_window({static_cast<double>(column) - cells_across / 2,
                static_cast<double>(row) - cells_across / 2, cells_across, cells_across});
}

void TensorCanvas::request_images() {
    if (scene_.inspection) {
        reader_->request(
            &scene_,
            [inspection = scene_.inspection, choice = scene_.choice] {
                return render_plane(*inspection, choice);
            },
            [this](std::shared_ptr<const PlaneImages> images) {
                scene_.images = std::move(images);
                update();
            });
    } else {
        reader_->forget(&scene_);
    }
    set_focus({});
}

void TensorCanvas::set_window(QRectF window) {
    const QRectF whole = default_choice(*scene_.inspection).window;
    window.setSize(window.size().expandedTo({2, 2}).boundedTo(whole.size()));
    window.moveLeft(std::clamp(window.left(), 0.0, whole.width() - window.width()));
    window.moveTop(std::clamp(window.top(), 0.0, whole.height() - window.height()));
    scene_.choice.window = window;
    if (is_large(layout_of_tensor())) {
        request_images();
    }
    update();
}

void TensorCanvas::set_focus(std::optional<std::int64_t> index) {
    if (!index && scene_.inspection) {
        // With the mouse elsewhere, use the element that differs most, or else the plane's first.
        const auto& difference = scene_.inspection->difference;
        const std::int64_t size = layout_of_tensor().plane_size();
        const bool has_worst = difference && difference->worst / size == scene_.choice.plane;
        index = has_worst ? difference->worst : scene_.choice.plane * size;
    }
    const bool exists =
        index && scene_.inspection && *index < element_count(*scene_.inspection->shown());
    scene_.focus = exists ? index : std::nullopt;
    emit scene_changed();
    update();
}

std::optional<QPointF> TensorCanvas::cell_at(QPointF point) const {
    if (scene_.images) {
        for (const QRect& pane : scene_.panes(rect())) {
            if (QRectF(pane).adjusted(0, 0, -0.01, -0.01).contains(point)) {
                return scene_.cell_at(pane, point);
            }
        }
    }
    return std::nullopt;
}

void TensorCanvas::paintEvent(QPaintEvent* /*event*/) {
    if (scene_.images) {
        QPainter painter(this);
        scene_.draw(painter, rect(), palette());
    }
}

void TensorCanvas::wheelEvent(QWheelEvent* event) {
    const auto cell = cell_at(event->position());
    if (!cell) {
        return;
    }
    // Zooming in shrinks only the longer side of the window, until the window is square.
    const QRectF& window = scene_.choice.window;
    const double side = std::max(
        std::max(window.width(), window.height()) * std::pow(0.8, event->angleDelta().y() / 120.0),
        2.0);
    const QSizeF size =
        QSizeF(side, side).boundedTo(default_choice(*scene_.inspection).window.size());
    set_window({{cell->x() - (cell->x() - window.left()) * size.width() / window.width(),
                 cell->y() - (cell->y() - window.top()) * size.height() / window.height()},
                size});
}

void TensorCanvas::mousePressEvent(QMouseEvent* event) {
    dragged_from_ = event->position();
}

void TensorCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (!scene_.images) {
        return;
    }
    if (event->buttons().testFlag(Qt::LeftButton)) {
        const QRect pane = scene_.panes(rect()).front();
        const QPointF from = std::exchange(dragged_from_, event->position());
        set_window(scene_.choice.window.translated(scene_.cell_at(pane, from) -
                                                   scene_.cell_at(pane, dragged_from_)));
    }
    std::optional<std::int64_t> index;
    if (const auto cell = cell_at(event->position())) {
        const PlaneLayout layout = layout_of_tensor();
        index = scene_.choice.plane * layout.plane_size() +
                static_cast<std::int64_t>(cell->y()) * layout.columns +
                static_cast<std::int64_t>(cell->x());
    }
    set_focus(index);
}

void TensorCanvas::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    reset_zoom();
}

void TensorCanvas::leaveEvent(QEvent* /*event*/) {
    set_focus({});
}

}  // namespace twinrun::ui

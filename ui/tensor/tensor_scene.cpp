#include "ui/tensor/tensor_scene.h"

#include <QPainter>
#include <cmath>

#include "core/report/wording/phrases.h"
#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

constexpr int caption_height = 17;
constexpr int pane_gap = 8;
constexpr QMargins axis_room{48, 0, 0, 36};
constexpr double outlines_from = 7;  ///< Cells this many pixels wide can be outlined.

/// One of the three images, and how cells map to it.
class Pane {
public:
    Pane(QPainter& painter, const TensorScene& scene, QRect area)
        : painter_(&painter), scene_(&scene), area_(area), window_(scene.choice.window) {}

    [[nodiscard]] bool shows_single_cells() const {
        return std::min(area_.width() / window_.width(), area_.height() / window_.height()) >=
               outlines_from;
    }

    /// Crops and scales by hand, so that cells keep hard edges and SVG has nothing to clip.
    void draw_image(const QImage& cells, const QList<QRgb>& colours, bool keeps_largest) const {
        QImage image((QSizeF(area_.size()) * pixel_ratio(*painter_)).toSize(),
                     QImage::Format_Indexed8);
        image.setColorTable(colours);
        const QRect region = scene_->images->region;
        const auto xs = spans(image.width(), window_.left() - region.left(), window_.width(),
                              cells.width(), region.width());
        const auto ys = spans(image.height(), window_.top() - region.top(), window_.height(),
                              cells.height(), region.height());
        for (int y = 0; y < image.height(); ++y) {
            uchar* const line = image.scanLine(y);
            for (int x = 0; x < image.width(); ++x) {
                line[x] = pick(cells, xs[x], ys[y], keeps_largest);
            }
        }
        draw_cells(*painter_, area_, image);
    }

    void outline(std::int64_t index, const QPen& pen, double least_side) const {
        const PlaneLayout layout(scene_->inspection->shown()->shape);
        const auto [row, column] =
            std::div(index - scene_->choice.plane * layout.plane_size(), layout.columns);
        const QPointF centre(static_cast<double>(column) + 0.5, static_cast<double>(row) + 0.5);
        if (index / layout.plane_size() == scene_->choice.plane && window_.contains(centre)) {
            QRectF cell(0, 0, std::max(area_.width() / window_.width() - 2, least_side),
                        std::max(area_.height() / window_.height() - 2, least_side));
            cell.moveCenter({x_of(centre.x()), y_of(centre.y())});
            painter_->setPen(pen);
            painter_->drawRect(cell.intersected(area_));
        }
    }

    void draw_axes(bool names_rows) const {
        const PlaneLayout layout(scene_->inspection->shown()->shape);
        for (const double column : ticks(window_.width())) {
            painter_->drawText(
                QRectF(x_of(column + 0.5) - 30, area_.bottom() + 2, 60, caption_height),
                Qt::AlignCenter, QString::number(column, 'f', 0));
        }
        painter_->drawText(
            QRect(area_.left(), area_.bottom() + caption_height, area_.width(), caption_height),
            Qt::AlignCenter, to_qt(layout.column_title));
        if (!names_rows) {
            return;
        }
        for (const double row : ticks(window_.height())) {
            painter_->drawText(QRectF(area_.left() - 64, y_of(row + 0.5) - 9, 60, 18),
                               Qt::AlignRight | Qt::AlignVCenter, QString::number(row, 'f', 0));
        }
        painter_->save();
        painter_->translate(area_.left() - axis_room.left(), area_.center().y());
        painter_->rotate(-90);
        painter_->drawText(QRect(-100, -4, 200, caption_height), Qt::AlignCenter,
                           to_qt(layout.row_title));
        painter_->restore();
    }

private:
    using Span = std::pair<int, int>;

    /// Returns, for each pixel, the half-open range of the image's cells that it covers.
    static std::vector<Span> spans(int pixels, double start, double length, int cells, int extent) {
        std::vector<Span> all(pixels);
        const auto cell_at = [&](double pixel) {
            const double cell = std::floor((start + pixel * length / pixels) * cells / extent);
            return static_cast<int>(std::clamp<double>(cell, -1, cells));
        };
        for (int pixel = 0; pixel < pixels; ++pixel) {
            const int first = cell_at(pixel);
            const int end = pixel + 1 == pixels ? cell_at(pixels - 1e-6) + 1 : cell_at(pixel + 1);
            all[pixel] = {std::max(first, 0), std::min(std::max(first + 1, end), cells)};
        }
        return all;
    }

    static Shade pick(const QImage& cells, Span xs, Span ys, bool keeps_largest) {
        Shade picked = shades::blank;
        for (int y = ys.first; y < ys.second; ++y) {
            const uchar* const line = cells.constScanLine(y);
            for (int x = xs.first; x < xs.second; ++x) {
                if (picked == shades::blank || line[x] == shades::not_finite ||
                    (keeps_largest && line[x] > picked)) {
                    picked = line[x];
                }
            }
        }
        return picked;
    }

    static std::vector<double> ticks(double length) {
        const double step = std::max(1.0, std::exp2(std::ceil(std::log2(length / 4))));
        std::vector<double> all;
        for (int tick = 0; tick * step < length; ++tick) {
            all.push_back(tick * step);
        }
        return all;
    }

    [[nodiscard]] double x_of(double column) const {
        return area_.left() + (column - window_.left()) * area_.width() / window_.width();
    }
    [[nodiscard]] double y_of(double row) const {
        return area_.top() + (row - window_.top()) * area_.height() / window_.height();
    }

    QPainter* painter_;
    const TensorScene* scene_;
    QRect area_;
    QRectF window_;
};

QColor collision_colour(const QPalette& palette) {
    return colours::blend(colours::green, palette.color(QPalette::Text), 0.8F);
}

void draw_collisions(const Pane& pane, const TensorScene& scene, const QPalette& palette,
                     bool may_cover) {
    if (pane.shows_single_cells()) {
        const auto& all = scene.inspection->contested;
        const PlaneLayout layout(scene.inspection->shown()->shape);
        const auto from_row = [&](double row) {
            return std::ranges::lower_bound(all,
                                            scene.choice.plane * layout.plane_size() +
                                                static_cast<std::int64_t>(row) * layout.columns);
        };
        std::for_each(from_row(scene.choice.window.top()),
                      from_row(scene.choice.window.bottom() + 1), [&](std::int64_t index) {
                          pane.outline(index, QPen(collision_colour(palette), 1.5), 0);
                      });
    } else if (may_cover) {
        const QColor veil = colours::tint(collision_colour(palette), 0.45F);
        pane.draw_image(scene.images->collisions, {qRgba(0, 0, 0, 0), veil.rgba()}, true);
    }
}

void draw_legends(QPainter& painter, const TensorScene& scene, const std::array<QRect, 3>& panes,
                  const QPalette& palette) {
    const int top = panes[0].bottom() + 4 + (scene.has_axes ? axis_room.bottom() : 0);
    const QString largest = to_qt(short_number(scene.images->largest_value));
    ScaleLegend values{value_colours(palette), {}, "−" + largest, largest};
    if (scene.images->has_non_finite) {
        values.swatches.emplace_back(QObject::tr("NaN, ∞"), palette.color(QPalette::Text));
    }
    if (scene.marks_collisions && !scene.images->collisions.isNull()) {
        values.swatches.emplace_back(QObject::tr("collision"), collision_colour(palette));
    }
    values.draw(painter, {panes[0].left(), top, panes[1].right() - panes[0].left() - pane_gap,
                          caption_height});

    if (const auto& difference = scene.inspection->difference) {
        ScaleLegend apart{distance_colours(palette),
                          {{QObject::tr("equal"), colours::equal(palette)}}};
        const auto kind = static_cast<std::size_t>(scene.choice.kind);
        const QString least = to_qt(short_number(difference->least[kind]));
        if (difference->largest[kind] > difference->least[kind]) {
            apart.low = least;
            apart.high = to_qt(short_number(difference->largest[kind]));
        } else if (difference->differing > difference->non_finite) {
            apart.swatches.emplace_back(least, apart.colours[shades::lowest]);
        }
        if (apart.width(painter.font(), 24) > panes[2].width()) {
            apart.swatches.front().first = "=";
        }
        apart.draw(painter, {panes[2].left(), top, panes[2].width(), caption_height});
    }
}

}  // namespace

std::array<QRect, 3> TensorScene::panes(const QRect& area) const {
    const QRect room = area.adjusted(0, caption_height, 0, -caption_height - 4) -
                       (has_axes ? axis_room : QMargins());
    const int width = std::max((room.width() - 2 * pane_gap) / 3, 1);
    // The cells are square, unless that would make the panes too tall or too flat for the room.
    const double square = width * choice.window.height() / choice.window.width();
    const int height =
        std::clamp(static_cast<int>(std::min<double>(square, room.height())),
                   std::min(60, std::max(room.height(), 1)), std::max(room.height(), 1));
    std::array<QRect, 3> all;
    for (int pane = 0; pane < 3; ++pane) {
        all[pane] = {room.left() + pane * (width + pane_gap), room.top(), width, height};
    }
    return all;
}

QPointF TensorScene::cell_at(const QRect& pane, QPointF point) const {
    const QRectF& window = choice.window;
    return {window.left() + (point.x() - pane.left()) * window.width() / pane.width(),
            window.top() + (point.y() - pane.top()) * window.height() / pane.height()};
}

void TensorScene::draw(QPainter& painter, const QRect& area, const QPalette& palette) const {
    const auto rectangles = panes(area);
    const std::array measures{QObject::tr("|A − B|"), QObject::tr("Relative difference"),
                              QObject::tr("ULPs apart")};
    painter.setBrush(Qt::NoBrush);
    for (std::size_t place = 0; place < 3; ++place) {
        const Pane pane(painter, *this, rectangles[place]);
        const bool is_run = place < 2;
        const std::size_t run = is_flipped && is_run ? 1 - place : place;
        const QImage& image = is_run ? images->runs[run] : images->difference;
        if (image.isNull()) {
            continue;
        }
        pane.draw_image(image, is_run ? value_colours(palette) : distance_colours(palette),
                        !is_run);
        if (marks_collisions && !images->collisions.isNull()) {
            draw_collisions(pane, *this, palette, is_run);
        }
        if (focus) {
            pane.outline(*focus, QPen(palette.text(), 1.2), 7);
        }
        painter.setPen(palette.color(QPalette::Text));
        painter.setFont(figure_font(12, QFont::DemiBold));
        painter.drawText(rectangles[place].topLeft() - QPoint(0, 4),
                         is_run ? QObject::tr("Run %1").arg(to_qt(run_label(run)))
                                : measures[static_cast<std::size_t>(choice.kind)]);
        painter.setPen(colours::quiet_text(palette));
        painter.setFont(figure_font(11));
        if (has_axes) {
            pane.draw_axes(place == 0);
        }
    }
    draw_legends(painter, *this, rectangles, palette);
}

}  // namespace twinrun::ui

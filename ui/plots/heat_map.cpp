#include "ui/plots/heat_map.h"

#include <cmath>
#include <cstring>
#include <span>

#include "core/base/collect.h"
#include "ui/colours.h"

namespace twinrun::ui {
namespace {

/// The cells that a pixel shows: the cell at the pixel's centre, and any centred inside the pixel.
StepRange cells_under(const QCPRange& range, int pixel, int pixels) {
    const double width = range.size() / pixels;
    const double from = range.lower + pixel * width;
    const StepIndex middle = std::llround(from + width / 2);
    return {std::min(middle, static_cast<StepIndex>(std::ceil(from))),
            std::max(middle, static_cast<StepIndex>(std::ceil(from + width)) - 1)};
}

}  // namespace

HeatMap::HeatMap(QCustomPlot* plot, DistanceGrid all_steps, Decades decades)
    : QCPAbstractItem(plot),
      rows_(all_steps.layers.size()),
      decades_(decades),
      coarse_(sheet_of(std::move(all_steps))) {
    createPosition("corner")->setType(QCPItemPosition::ptAxisRectRatio);
}

void HeatMap::set_fine_distances(DistanceGrid distances) {
    fine_ = sheet_of(std::move(distances));
}

HeatMap::Sheet HeatMap::sheet_of(DistanceGrid grid) const {
    // A difference of unknown size keeps the shade of its row's last known one.
    std::vector<Shade> measured(rows_, shades::lowest);
    std::vector<std::vector<Shade>> all_shades;
    for (const CellRow& cells : grid.rows) {
        std::vector<Shade>& column = all_shades.emplace_back(cells.size());
        for (std::size_t row = 0; row < cells.size(); ++row) {
            const Distance distance = cells[row].distance();
            if (!distance.differs()) {
                column[row] = distance.measure == Measure::equal ? shades::equal : shades::blank;
            } else if (distance.is_known()) {
                column[row] = measured[row] = decades_.shade_of(distance.relative);
            } else {
                column[row] = measured[row];
            }
        }
    }
    return {grid.first_step, grid.steps, grid.steps_per_row, std::move(grid.rows),
            std::move(all_shades)};
}

bool HeatMap::has_non_finite() const {
    return std::ranges::any_of(coarse_.shades, [](const std::vector<Shade>& column) {
        return std::ranges::count(column, shades::not_finite) > 0;
    });
}

std::pair<Distance, std::int64_t> HeatMap::distance_at(StepIndex step, std::size_t row) const {
    const Sheet& sheet = fine_.has(step) ? fine_ : coarse_;
    return {sheet.has(step) ? sheet.cells[sheet.column_of(step)][row].distance() : Distance(),
            sheet.steps_per_column};
}

std::optional<QPointF> HeatMap::Sheet::first_difference() const {
    for (std::size_t column = 0; column < shades.size(); ++column) {
        const auto found =
            std::ranges::find_if(shades[column], [](Shade shade) { return shade > shades::equal; });
        if (found != shades[column].end()) {
            return QPointF(
                static_cast<double>(first_step + static_cast<StepIndex>(column) * steps_per_column),
                static_cast<double>(found - shades[column].begin()));
        }
    }
    return std::nullopt;
}

std::optional<QPointF> HeatMap::first_differing_cell() const {
    const auto coarse = coarse_.first_difference();
    if (!coarse) {
        return coarse;
    }
    const auto from = static_cast<StepIndex>(coarse->x());
    const bool fine_overlaps = fine_.steps > 0 &&
                               fine_.first_step < from + coarse_.steps_per_column &&
                               fine_.first_step + fine_.steps > from;
    return fine_overlaps ? fine_.first_difference() : coarse;
}

std::vector<Shade> HeatMap::worst_in(StepRange steps) const {
    const Sheet& sheet = fine_.has(steps.first) && fine_.has(steps.last) ? fine_ : coarse_;
    const StepIndex first = std::max(steps.first, sheet.first_step);
    const StepIndex last = std::min(steps.last, sheet.first_step + sheet.steps - 1);
    std::vector<Shade> worst(rows_, shades::blank);
    for (auto column = sheet.column_of(first); first <= last && column <= sheet.column_of(last);
         ++column) {
        std::ranges::transform(worst, sheet.shades[column], worst.begin(),
                               [](Shade a, Shade b) { return std::max(a, b); });
    }
    return worst;
}

QImage HeatMap::render(QSize pixels) const {
    // Neighbouring pixels often show the same cells, which are then looked at only once.
    std::vector<std::vector<Shade>> columns;
    std::vector<std::size_t> column_at(pixels.width());
    StepRange previous{-1, -2};
    for (int x = 0; x < pixels.width(); ++x) {
        const StepRange steps = cells_under(parentPlot()->xAxis->range(), x, pixels.width());
        if (std::exchange(previous, steps) != steps) {
            columns.push_back(worst_in(steps));
        }
        column_at[x] = columns.size() - 1;
    }
    const QList<QRgb> colours = distance_colours(parentPlot()->palette());
    QImage image(pixels, QImage::Format_ARGB32_Premultiplied);
    std::vector<QRgb> line(pixels.width());
    previous = {-1, -2};
    for (int y = 0; y < pixels.height(); ++y) {
        const StepRange rows = cells_under(parentPlot()->yAxis->range(), y, pixels.height());
        if (std::exchange(previous, rows) != rows) {
            const auto last_row = static_cast<StepIndex>(rows_) - 1;
            const auto first = std::clamp<StepIndex>(rows.first, 0, last_row);
            const auto last = std::clamp<StepIndex>(rows.last, 0, last_row);
            std::ranges::transform(column_at, line.begin(), [&](std::size_t column) {
                return colours[std::ranges::max(
                    std::span(columns[column]).subspan(first, last - first + 1))];
            });
        }
        std::memcpy(image.scanLine(y), line.data(), line.size() * sizeof(QRgb));
    }
    return image;
}

void HeatMap::draw(QCPPainter* painter) {
    const QRect area = parentPlot()->axisRect()->rect();
    if (area.isEmpty()) {
        return;
    }
    draw_cells(*painter, area, render((QSizeF(area.size()) * pixel_ratio(*painter)).toSize()));
    const auto cell = ring_.value_or(first_differing_cell());
    const QCPAxis* const steps = parentPlot()->xAxis;
    const QCPAxis* const rows = parentPlot()->yAxis;
    if (cell && steps->range().contains(cell->x()) && rows->range().contains(cell->y())) {
        const QPointF centre(steps->coordToPixel(cell->x()), rows->coordToPixel(cell->y()));
        painter->setClipping(false);
        painter->setBrush(Qt::NoBrush);
        for (const QPen& pen : {QPen(parentPlot()->palette().base(), 4), QPen(colours::green, 2)}) {
            painter->setPen(pen);
            painter->drawEllipse(centre, 7, 7);
        }
    }
}

}  // namespace twinrun::ui

#include "ui/plots/heat_map.h"

#include <cmath>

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

HeatMap::HeatMap(QCustomPlot* plot, const DistanceGrid& all_steps, std::vector<std::size_t> layers,
                 std::optional<Decades> decades)
    : QCPAbstractItem(plot), layers_(std::move(layers)) {
    createPosition("corner")->setType(QCPItemPosition::ptAxisRectRatio);
    float least = 1e-6F;
    for (std::size_t column = 0; column < all_steps.rows.size(); ++column) {
        for (const std::size_t layer : layers_) {
            const float relative = all_steps.at(column, layer).relative;
            least = relative > 0 ? std::min(least, relative) : least;
            has_non_finite_ |= !std::isfinite(relative);
        }
    }
    constexpr double float64_rounding = -17;
    decades_.lowest = std::max(std::floor(std::log10(double{least})), float64_rounding);
    decades_ = decades.value_or(decades_);
    coarse_ = sheet_of(all_steps);
}

void HeatMap::set_fine_distances(const DistanceGrid& distances) {
    fine_ = sheet_of(distances);
}

HeatMap::Sheet HeatMap::sheet_of(const DistanceGrid& grid) const {
    Sheet sheet{grid.first_step, grid.steps, grid.steps_per_row};
    for (std::size_t column = 0; column < grid.rows.size(); ++column) {
        auto& cells = sheet.cells.emplace_back(layers_.size());
        auto& column_shades = sheet.shades.emplace_back(layers_.size(), shades::blank);
        for (std::size_t row = 0; row < layers_.size(); ++row) {
            if (const Cell cell = cells[row] = grid.at(column, layers_[row]);
                cell.measure != Measure::none) {
                column_shades[row] = cell.measure == Measure::equal
                                         ? shades::equal
                                         : decades_.shade_of(cell.relative);
            }
        }
    }
    return sheet;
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
    std::vector<Shade> worst(layers_.size(), shades::blank);
    for (auto column = sheet.column_of(first); first <= last && column <= sheet.column_of(last);
         ++column) {
        std::ranges::transform(worst, sheet.shades[column], worst.begin(),
                               [](Shade a, Shade b) { return std::max(a, b); });
    }
    return worst;
}

QImage HeatMap::render(QSize pixels) const {
    QImage image(pixels, QImage::Format_Indexed8);
    image.setColorTable(distance_colours(parentPlot()->palette()));
    std::vector<StepRange> rows(pixels.height());
    for (int y = 0; y < pixels.height(); ++y) {
        const StepRange under = cells_under(parentPlot()->yAxis->range(), y, pixels.height());
        rows[y] = {std::clamp<StepIndex>(under.first, 0, std::ssize(layers_) - 1),
                   std::clamp<StepIndex>(under.last, 0, std::ssize(layers_) - 1)};
    }
    uchar* const bits = image.bits();
    const qsizetype line = image.bytesPerLine();
    for (int x = 0; x < pixels.width(); ++x) {
        const auto worst = worst_in(cells_under(parentPlot()->xAxis->range(), x, pixels.width()));
        for (int y = 0; y < pixels.height(); ++y) {
            bits[y * line + x] =
                *std::max_element(worst.begin() + rows[y].first, worst.begin() + rows[y].last + 1);
        }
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

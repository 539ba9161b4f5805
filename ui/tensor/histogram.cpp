#include "ui/tensor/histogram.h"

#include <QPainter>
#include <cmath>

#include "core/report/wording/phrases.h"
#include "ui/colours.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

constexpr int label_height = 14;

QString lower_edge(std::size_t bin) {
    return to_qt(short_count(bin == 0 ? 0 : std::exp2(bin - 1)));
}

}  // namespace

void draw_histogram(QPainter& painter, const QRect& area, const TensorDifference& difference,
                    const QPalette& palette, bool has_axis_titles) {
    std::vector<std::int64_t> counts = difference.ulp_histogram;
    if (counts.empty()) {
        return;
    }
    constexpr std::size_t fewest_bins = 5;
    const std::size_t first = counts.front() > 0 ? 0 : 1;
    counts.resize(std::max(counts.size(), first + fewest_bins));
    const std::int64_t most = std::ranges::max(counts);
    const QString top = QString::number(most);

    painter.setFont(figure_font(has_axis_titles ? 11 : 10));
    painter.setPen(colours::quiet_text(palette));
    const QFontMetrics metrics = painter.fontMetrics();
    const int left = std::max(metrics.horizontalAdvance(top), metrics.horizontalAdvance("ULP")) +
                     (has_axis_titles ? 24 : 6);
    const QRect bars =
        area.adjusted(left, 2, 0, has_axis_titles ? -2 * label_height - 4 : -label_height);
    const double width =
        static_cast<double>(bars.width()) / static_cast<double>(counts.size() - first);
    const auto label_every = static_cast<std::size_t>(std::ceil(
        (painter.fontMetrics().horizontalAdvance(lower_edge(counts.size() - 1)) + 8) / width));
    for (std::size_t bin = first; bin < counts.size(); ++bin) {
        const double x = bars.left() + static_cast<double>(bin - first) * width;
        const double height = bars.height() * std::log1p(counts[bin]) / std::log1p(most);
        painter.fillRect(QRectF(x, bars.bottom() + 1 - height, std::max(width - 1, 1.0), height),
                         colours::blue);
        if ((bin - first) % label_every == 0 && bin + label_every <= counts.size()) {
            painter.drawText(QPointF(x, bars.bottom() + label_height - 1), lower_edge(bin));
        }
    }
    painter.drawLine(bars.bottomLeft() + QPoint(0, 1), bars.bottomRight() + QPoint(0, 1));
    const QRect beside(area.left(), bars.top() - 2, left - 4, bars.height() + label_height);
    painter.drawText(beside, Qt::AlignRight | Qt::AlignTop, top);
    if (!has_axis_titles) {
        painter.drawText(beside.translated(0, 3), Qt::AlignRight | Qt::AlignBottom,
                         QObject::tr("ULP"));
        return;
    }
    painter.drawText(area.adjusted(left, 0, 0, 0), Qt::AlignHCenter | Qt::AlignBottom,
                     QObject::tr("ULPs apart, in the whole tensor (lower edge of each bin)"));
    painter.save();
    painter.translate(area.left(), bars.center().y());
    painter.rotate(-90);
    painter.drawText(QRect(-100, 0, 200, label_height), Qt::AlignCenter,
                     QObject::tr("Elements (log)"));
    painter.restore();
}

QString describe_histogram(const TensorDifference& difference) {
    QStringList lines{QObject::tr(
        "A ULP is the gap between neighbouring numbers of the tensor's type, so 1 ULP is the "
        "least that rounding can change. Near zero, a tiny difference is many ULPs.")};
    for (std::size_t bin = 0; bin < difference.ulp_histogram.size(); ++bin) {
        if (const std::int64_t count = difference.ulp_histogram[bin]; count > 0) {
            lines << QObject::tr("From %1 ULP: %2")
                         .arg(lower_edge(bin), to_qt(counted(count, "element")));
        }
    }
    return lines.join('\n');
}

}  // namespace twinrun::ui

#include "ui/plots/growth_plot.h"

#include "core/base/collect.h"
#include "core/view/curves.h"
#include "ui/colours.h"
#include "ui/names.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

QString with_measure(Series series) {
    return to_qt(name_of(series)) + (series == Series::loss ? " (abs.)" : " (rel.)");
}

/// Labels fewer powers of ten when the plot has little height.
class DecadeTicker final : public QCPAxisTickerText {
public:
    DecadeTicker(const QCustomPlot* plot, int lowest, int highest)
        : plot_(plot), lowest_(lowest), highest_(highest) {}

protected:
    QVector<double> createTickVector(double step, const QCPRange& range) override {
        QVector<double> all = QCPAxisTickerText::createTickVector(step, range);
        const int most = std::clamp((plot_->viewport().height() - 70) / 26, 1, 8);
        const int stride = std::max(2, (highest_ - lowest_ + most - 1) / most);
        all.removeIf([&](double at) {
            return at >= lowest_ && at <= highest_ &&
                   (static_cast<int>(at) % stride != 0 || (most < 4 && at == lowest_));
        });
        return all;
    }

private:
    const QCustomPlot* plot_;
    int lowest_;
    int highest_;
};

}  // namespace

struct GrowthPlot::Line {
    QString name;
    QColor colour;
    const std::vector<GrowthPoint>* growth;
    Series series;
    bool is_context = false;  ///< A grey curve of other runs, such as those before a fix.

    static std::vector<Line> of(const PlotInput& input) {
        const std::array of_sessions{colours::vermillion, colours::blue,   colours::green,
                                     colours::purple,     colours::orange, colours::grey};
        const std::array of_series{colours::vermillion, colours::purple, colours::blue,
                                   colours::green};
        std::vector<Line> lines;
        for (const auto& [label, points, series] : growth_curves(input.sessions, input.series)) {
            if (input.sessions.size() > 1) {
                lines.push_back(
                    {to_qt(label), of_sessions[lines.size() % of_sessions.size()], points, series});
            } else if (label.empty()) {
                lines.push_back({with_measure(series), of_series[static_cast<std::size_t>(series)],
                                 points, series});
            } else {
                lines.push_back(
                    {to_qt(name_of(series) + ", " + label), colours::grey, points, series, true});
            }
        }
        return lines;
    }

    /// `curve` must outlive the line.
    static Line pinned(const LayerKey& key, const std::vector<GrowthPoint>& curve,
                       std::size_t number, const QWidget& plot) {
        const std::array palette{plot.palette().color(QPalette::Text), colours::orange,
                                 colours::sky_blue, colours::purple};
        const bool is_loss = key.role == Role::loss;
        return {(phase_of(key.role) == Phase::backward ? "∇ " : "") +
                    shorten_name(to_qt(key.name.text()), plot.fontMetrics(), 150) +
                    (is_loss ? " (abs.)" : ""),
                palette[number % palette.size()], &curve, is_loss ? Series::loss : Series::outputs};
    }
};

/// The vertical axis, whose coordinates are the base-10 logarithms of distances.
struct GrowthPlot::Scale {
    double lowest = 0;
    double highest = 0;
    bool has_non_finite = false;
    bool has_estimates = false;

    Scale(const std::vector<Line>& lines, const std::vector<Band>& bands) {
        double least = 1e-8;
        double largest = 1;
        const auto include = [&](double value) {
            if (std::isfinite(value) && value > 0) {
                least = std::min(least, value);
                largest = std::max(largest, value);
            }
        };
        for (const Band& band : bands) {
            include(band.lowest);
            include(band.highest);
        }
        for (const Line& line : lines) {
            for (const GrowthPoint& point : *line.growth) {
                if (!distance_of(point, line.series).is_known()) {
                    continue;
                }
                const double value = plotted_value(point, line.series);
                has_non_finite |= !std::isfinite(value);
                has_estimates |= !line.is_context &&
                                 distance_of(point, line.series).measure == Measure::estimated;
                include(value);
            }
        }
        lowest = std::floor(std::log10(least));
        highest = std::ceil(std::log10(largest));
    }

    [[nodiscard]] double band_height() const { return (highest - lowest) * 0.18; }
    [[nodiscard]] double equal() const { return lowest - band_height() * 1.1; }
    [[nodiscard]] double non_finite() const { return highest + band_height() * 1.1; }

    [[nodiscard]] double place(Measure measure, double value, double lane) const {
        if (measure == Measure::equal || !std::isfinite(value)) {
            return (measure == Measure::equal ? equal() : non_finite()) +
                   lane * 0.27 * band_height();
        }
        // Bits can differ at distance 0, which must not read as equal.
        return value > 0 ? std::log10(value) : lowest;
    }
};

GrowthPlot::GrowthPlot(QWidget* parent)
    : StepPlot(
          {tr("Divergence"),
           tr("Absolute (abs.): |A − B| of the loss.\nRelative (rel.): ‖A − B‖ / max(‖A‖, ‖B‖), "
              "with all tensors of a kind taken as one vector.\nEstimated: from 32 sums of each "
              "tensor, where it was not stored in full. Whether bits differ is never an "
              "estimate."),
           tr("How far apart the runs are will be drawn here."),
           tr("Divergence needs steps of two runs.")},
          parent) {
    setObjectName("growth_plot");
    setMinimumHeight(130);
}

bool GrowthPlot::add_input(const PlotInput& input) {
    std::vector<Line> lines = Line::of(input);
    const auto curves =
        collect(input.curves, [&](const LayerKey& key) { return curve_of(input.results(), key); });
    for (std::size_t at = 0; at < curves.size(); ++at) {
        lines.push_back(Line::pinned(input.curves[at], curves[at], at, *this));
    }
    if (lines.empty()) {
        return false;
    }
    yAxis->setLabel(input.sessions.size() > 1
                        ? tr("Distance: %1").arg(with_measure(lines[0].series))
                        : tr("Distance"));
    const Series banded = input.series.value_or(leading_series(input.results()));
    const auto bands =
        input.sessions.size() == 1 ? band_of(input.results(), banded) : std::vector<Band>();
    const auto floored = std::ranges::find(
        lines, input.series.value_or(series_for_floor(input.results())), &Line::series);
    const auto floors = input.sessions.size() == 1 && floored != lines.end()
                            ? floor_band_of(input.results(), floored->series)
                            : std::vector<Band>();
    std::vector<Band> all_bands = bands;
    all_bands.insert(all_bands.end(), floors.begin(), floors.end());
    const Scale scale(lines, all_bands);
    draw_axis(scale);
    if (!floors.empty()) {
        draw_range(
            floors,
            tr("floor of the %1, to %2×").arg(to_qt(name_of(floored->series))).arg(floors_allowed),
            *floored, scale);
    }
    if (input.results().recordings() != nullptr && input.results().recordings()->first_flip) {
        // Room for the flip's label.
        yAxis->setRangeUpper(yAxis->range().upper + scale.band_height());
    }
    if (const auto line = std::ranges::find(lines, banded, &Line::series);
        line != lines.end() && !bands.empty()) {
        draw_range(bands, tr("all copies"), *line, scale);
    }
    const double middle = static_cast<double>(lines.size() - 1) / 2;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        draw_line(lines[index], (middle - static_cast<double>(index)) / std::max(middle, 1.0),
                  scale);
    }
    if (scale.has_estimates) {
        QCPGraph* key = add_graph(tr("estimated"), QPen(Qt::NoPen));
        key->setLineStyle(QCPGraph::lsNone);
        key->setScatterStyle(marker(colours::quiet_text(palette()), Measure::estimated));
    }
    return true;
}

void GrowthPlot::add_own_marks(const PlotInput& input) {
    const RoundingReport* const rounding = input.results().up_to_rounding();
    if (rounding != nullptr && rounding->within == true &&
        rounding->steps_with_power < rounding->steps_compared) {
        const StepIndex step = input.results().growth.front().step + rounding->steps_with_power;
        mark_step(step, tr("rounding hides a bug from step %1").arg(step),
                  colours::quiet_text(palette()), 0);
    }
    const RecordingReport* const recordings = input.results().recordings();
    if (const auto flip = recordings != nullptr ? recordings->first_flip : std::nullopt;
        flip && input.sessions.size() == 1) {
        mark_step(flip->step,
                  (flip->kind == FlipKind::max_pool ? tr("first max-pool flip: step %1")
                                                    : tr("first ReLU flip: step %1"))
                      .arg(flip->step),
                  colours::quiet_text(palette()), 1);
    }
}

void GrowthPlot::draw_range(const std::vector<Band>& bands, const QString& name, const Line& line,
                            const Scale& scale) {
    // These are QCPGraphs and not Curves, because a Curve does not always draw the fill.
    QCPGraph* const lower = addGraph();
    QCPGraph* const upper = addGraph();
    const auto place = [&](double value) {
        return scale.place(value == 0 ? Measure::equal : Measure::exact, value, 0);
    };
    for (const auto& [step, lowest, highest] : bands) {
        lower->addData(static_cast<double>(step), place(lowest));
        upper->addData(static_cast<double>(step), place(highest));
    }
    lower->setPen(Qt::NoPen);
    lower->removeFromLegend();
    upper->setPen(Qt::NoPen);
    upper->setBrush(colours::blend(line.colour, ground(), 0.3F));
    upper->setChannelFillGraph(lower);
    upper->setName(name);
    upper->addToLegend();
}

void GrowthPlot::draw_axis(const Scale& scale) {
    const auto lowest = static_cast<int>(scale.lowest);
    const auto highest = static_cast<int>(scale.highest);
    const auto ticker = QSharedPointer<DecadeTicker>::create(this, lowest, highest);
    for (int decade = lowest; decade <= highest; ++decade) {
        ticker->addTick(decade, decade == 0 ? "1" : QString("1e%1").arg(decade));
    }
    ticker->addTick(scale.equal(), tr("equal"));
    draw_band(scale.equal(), scale.band_height());
    double top = scale.highest;
    if (scale.has_non_finite) {
        ticker->addTick(scale.non_finite(), tr("NaN, ∞"));
        draw_band(scale.non_finite(), scale.band_height());
        top = scale.non_finite() + scale.band_height() / 2;
    }
    yAxis->setTicker(ticker);
    // Leave room above the curves for the notes.
    yAxis->setRange(scale.equal() - scale.band_height() / 2, top + scale.band_height() * 1.2);
}

void GrowthPlot::draw_band(double centre, double height) {
    auto* band = new QCPItemRect(this);
    band->setLayer("bands");
    band->setPen(Qt::NoPen);
    band->setBrush(colours::blend(palette().color(QPalette::Text), ground(), 0.06F));
    band->topLeft->setTypeX(QCPItemPosition::ptAxisRectRatio);
    band->bottomRight->setTypeX(QCPItemPosition::ptAxisRectRatio);
    band->topLeft->setCoords(0, centre + height / 2);
    band->bottomRight->setCoords(1, centre - height / 2);
}

void GrowthPlot::draw_line(const Line& line, double lane, const Scale& scale) {
    QVector<QCPGraphData> joined;
    joined.reserve(std::ssize(*line.growth));
    // Markers in the "equal" and "NaN" bands get their own graphs. A dense Curve would otherwise
    // draw strokes from them to the markers on the log scale.
    std::map<std::pair<Measure, bool>, QVector<QCPGraphData>> markers;
    for (const GrowthPoint& point : *line.growth) {
        const Distance& distance = distance_of(point, line.series);
        if (distance.measure == Measure::unmeasured) {
            continue;
        }
        const double value = plotted_value(point, line.series);
        const QCPGraphData at(static_cast<double>(point.step),
                              scale.place(distance.measure, value, lane));
        const bool on_axis = distance.differs() && std::isfinite(value);
        joined.append({at.key, on_axis ? at.value : qQNaN()});
        if (distance.measure != Measure::none && !(line.is_context && on_axis)) {
            markers[{distance.measure, on_axis}].append(at);
        }
    }
    add_graph(line.name, QPen(line.colour, 1.6))->data()->set(joined, true);
    for (const auto& [kind, points] : markers) {
        QCPGraph* graph = add_graph({}, QPen(line.colour));
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setScatterStyle(marker(line.colour, kind.first));
        graph->data()->set(points, true);
    }
}

QCPScatterStyle GrowthPlot::marker(const QColor& colour, Measure measure) const {
    return {QCPScatterStyle::ssCircle, colour, measure == Measure::estimated ? ground() : colour,
            4};
}

}  // namespace twinrun::ui

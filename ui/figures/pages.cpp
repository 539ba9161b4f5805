#include "ui/figures/pages.h"

#include "core/report/answer.h"
#include "core/report/wording/phrases.h"
#include "ui/colours.h"
#include "ui/plots/growth_plot.h"
#include "ui/plots/layers_plot.h"
#include "ui/plots/loss_plot.h"
#include "ui/qt_text.h"
#include "ui/tensor/histogram.h"
#include "ui/tensor/tensor_scene.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

/// Draws a figure's parts. Each takes its height off the top or bottom of the remaining room.
class Page {
public:
    Page(QCPPainter& painter, const QRect& area, const ExportPlan& plan, const ExportData& data)
        : painter_(&painter),
          room_(area),
          plan_(&plan),
          data_(&data),
          answer_(answer_for(data.results())) {
        painter.fillRect(area, Qt::white);
    }

    void draw_figure() {
        room_.adjust(0, 2, 0, -6);
        if (std::ranges::any_of(data_->sessions, &Results::emulated, &NamedResults::results)) {
            write(room_.width() < 500 ? "Emulated race." : emulation_notice, figure_font(12),
                  quiet(), Qt::AlignBottom);
        }
        if (data_->sessions.size() == 1 || plan_->plot != Plot::growth) {
            write(to_qt(answer_.headline), figure_font(12), quiet(), Qt::AlignBottom);
        }
        if (plan_->plot == Plot::tensor) {
            draw_tensor();
        } else {
            draw_plot(plan_->plot, room_, 0);
        }
    }

    void draw_summary() {
        const Results& results = data_->results();
        room_.adjust(26, 34, -26, -30);
        write(to_qt(answer_.headline), figure_font(17, QFont::DemiBold), Qt::black);
        write(to_qt(answer_.detail), figure_font(12), Qt::black);
        for (const Location& location : answer_.where) {
            write(to_qt(location.text), figure_font(12), Qt::black);
        }
        write(to_qt(answer_.cure), figure_font(12), Qt::black);
        if (answer_.is_emulated) {
            write(emulation_notice, figure_font(12, QFont::DemiBold), colours::vermillion);
        }
        draw_setups();
        draw_findings();

        std::vector<Plot> plots{Plot::loss, Plot::growth, Plot::layers};
        std::erase_if(plots, [&](Plot plot) { return !has_plot(results, plot); });
        for (auto left = static_cast<int>(plots.size()); const Plot plot : plots) {
            const int share = room_.height() / left--;
            constexpr int tallest = 380;
            draw_plot(
                plot,
                take(std::min(plot == Plot::loss ? share * 4 / 5 : share, tallest), Qt::AlignTop),
                150);
        }
    }

private:
    static QColor quiet() { return colours::quiet_text(paper_palette()); }

    QRect take(int height, Qt::Alignment side) {
        const bool at_top = side == Qt::AlignTop;
        const QRect taken(room_.left(), at_top ? room_.top() : room_.bottom() + 1 - height,
                          room_.width(), height);
        room_.adjust(0, at_top ? height : 0, 0, at_top ? 0 : -height);
        return taken;
    }

    /// Writes a paragraph, cut to a few lines so that no text from a file can crowd out the plots.
    void write(const QString& text, const QFont& font, const QColor& ink,
               Qt::Alignment side = Qt::AlignTop, int most_lines = 4) {
        const int width = room_.width() - 2 * text_margin;
        const QFontMetrics metrics(font);
        const QString shown =
            metrics.elidedText(text.simplified(), Qt::ElideRight, width * most_lines - width / 2);
        constexpr int flags = Qt::TextWordWrap | Qt::TextDontClip;
        painter_->setFont(font);
        painter_->setPen(ink);
        const int height = painter_->boundingRect(QRect(0, 0, width, 0), flags, shown).height();
        painter_->drawText(take(height + 4, side).adjusted(text_margin, 2, -text_margin, 0), flags,
                           shown);
    }

    /// `left` is the margin before the vertical axis, in pixels. With 0, it just fits the labels.
    void draw_plot(Plot plot, const QRect& area, int left) {
        std::unique_ptr<StepPlot> figure;
        LayersPlot* layers = nullptr;
        if (plot == Plot::loss) {
            figure = std::make_unique<LossPlot>();
        } else if (plot == Plot::growth) {
            figure = std::make_unique<GrowthPlot>();
        } else {
            figure.reset(layers = new LayersPlot());
            layers->set_name_width(left > 0 ? left - 24 : area.width() / 4);
            if (area.width() >= 600) {
                layers->set_title("Layers: " + to_qt(lower_case(title_of(data_->map.view))));
            }
        }
        figure->setPalette(paper_palette());
        figure->xAxis->setLabel("Step");
        figure->yAxis->setPadding(text_margin);
        figure->axisRect()->setMinimumMargins({left, 4, 16, 0});
        PlotInput input{data_->sessions, plan_->series, &data_->map,
                        plan_->curves,   false,         plan_->logged};
        input.sessions.resize(plot == Plot::growth ? input.sessions.size() : 1);
        figure->show_input(input);
        if (layers != nullptr) {
            layers->show_rows(plan_->rows);
            layers->show_fine_distances(
                data_->browser.distances({plan_->steps.first - 1, plan_->steps.last + 1}));
        }
        figure->print(*painter_, area, plan_->steps);
    }

    void draw_tensor() {
        const Inspection& inspection = data_->inspection;
        TensorScene scene{.inspection = std::make_shared<Inspection>(inspection),
                          .choice = default_choice(inspection),
                          .has_axes = true};
        scene.choice.plane = plan_->plane.value_or(scene.choice.plane);
        scene.choice.kind = plan_->difference;
        scene.images = std::make_shared<PlaneImages>(render_plane(inspection, scene.choice));

        const std::vector<std::int64_t>& shape = inspection.shown()->shape;
        const std::vector<std::int64_t> leading = PlaneLayout(shape).leading;
        const QString plane =
            leading.empty() ? "" : ", plane " + to_qt(describe_index(scene.choice.plane, leading));
        room_.adjust(0, 4, 0, 0);
        write(to_qt(describe(inspection.layer.key, data_->results())) +
                  QString(", step %1").arg(inspection.step) + plane,
              figure_font(14, QFont::DemiBold), Qt::black);
        write(to_qt(inspection.layouts[inspection.tensors[0] ? 0 : 1]->text_without_strides()) +
                  ". " + to_qt(describe(inspection)),
              figure_font(12), Qt::black);
        room_.adjust(text_margin, 4, -text_margin, -6);
        if (inspection.difference && !inspection.difference->ulp_histogram.empty()) {
            draw_histogram(*painter_, take(room_.height() / 4, Qt::AlignBottom),
                           *inspection.difference, paper_palette(), true);
        }
        scene.draw(*painter_, room_.adjusted(0, 0, 0, -8), paper_palette());
    }

    /// Writes the first lines of each section, in a third of the room. What was not observed is
    /// always among them, since it limits the verdict.
    void draw_findings() {
        const int end = room_.top() + room_.height() / 3;
        for (const Section& section : answer_.evidence()) {
            if (room_.top() > end) {
                continue;
            }
            if (!section.keeps_spaces()) {
                const std::string lines = join(section.cut_to(4).lines,
                                               section.lines.front().ends_with('.') ? " " : "; ");
                write(to_qt(section.title + (section.title.ends_with('?') ? " " : ": ") +
                            (section.summary.empty() ? lines : section.summary)),
                      figure_font(10), Qt::black);
                continue;
            }
            write(to_qt(section.title), figure_font(10, QFont::DemiBold), Qt::black);
            QFont font = code_font();
            font.setPixelSize(9);
            painter_->setFont(font);
            for (std::size_t at = 0; const std::string& line : section.cut_to(8).as_text()) {
                const QRect area = take(11, Qt::AlignTop).adjusted(text_margin, 0, -text_margin, 0);
                if (section.marked == at++) {
                    painter_->fillRect(area, colours::blend(colours::orange, Qt::white, 0.25F));
                }
                painter_->drawText(
                    area, Qt::AlignVCenter | Qt::TextSingleLine,
                    painter_->fontMetrics().elidedText(to_qt(line), Qt::ElideRight, area.width()));
            }
        }
        if (!answer_.limits.empty()) {
            write("Not observed: " + to_qt(join(answer_.limits, " ")), figure_font(10), quiet());
        }
    }

    void draw_setups() {
        constexpr int line_height = 13;
        const auto most = static_cast<std::size_t>(room_.height() / 7 / line_height);
        std::vector<SettingDifference> rows;
        std::vector<std::string> shared;
        for (const SettingDifference& setting : setups_side_by_side(data_->results())) {
            if (setting.a == setting.b) {
                shared.push_back(setting.name + ": " + setting.a.value_or(""));
            } else {
                rows.push_back(setting);
            }
        }
        if (!shared.empty()) {
            write(to_qt("Set-up: " + join(shared, " · ")), figure_font(9), quiet(), Qt::AlignBottom,
                  6);
        }
        if (rows.empty()) {
            return;
        }
        if (const std::size_t all = rows.size(); all > most) {
            rows.resize(most);
            rows.back() = {"and " + std::to_string(all - most + 1) + " more", "", ""};
        }
        rows.insert(rows.begin(), {"Set-ups that differ", "Run A", "Run B"});
        const QRect table = take(static_cast<int>(rows.size()) * line_height + 10, Qt::AlignBottom)
                                .adjusted(text_margin, 10, -text_margin, 0);
        const int name_width = table.width() / 4;
        const int value_width = (table.width() - name_width) / 2;
        painter_->setPen(Qt::black);
        for (int y = table.top(); const SettingDifference& row : rows) {
            const bool is_header = y == table.top();
            const bool differs = row.a != row.b;
            if (differs) {
                painter_->fillRect(
                    table.left(), y, table.width(), line_height,
                    colours::blend(is_header ? colours::grey : colours::orange, Qt::white, 0.25F));
            }
            painter_->setFont(figure_font(10, differs ? QFont::DemiBold : QFont::Normal));
            const auto cell = [&](int x, int width, const std::string& text) {
                painter_->drawText(QRect(table.left() + x + 3, y, width, line_height),
                                   Qt::AlignVCenter,
                                   painter_->fontMetrics().elidedText(to_qt(text).simplified(),
                                                                      Qt::ElideMiddle, width - 10));
            };
            cell(0, name_width, row.name);
            cell(name_width, value_width, row.a.value_or("unset"));
            cell(name_width + value_width, value_width, row.b.value_or("unset"));
            y += line_height;
        }
    }

    static constexpr int text_margin = 12;

    QCPPainter* painter_;
    QRect room_;
    const ExportPlan* plan_;
    const ExportData* data_;
    Answer answer_;
};

}  // namespace

void draw_page(QCPPainter& painter, const QRect& area, const ExportPlan& plan,
               const ExportData& data) {
    // A narrow figure, as for one column of a paper, gets smaller type, down to 6 points.
    const double scale = std::clamp(area.width() / 540.0, 0.67, 1.0);
    painter.scale(scale, scale);
    Page page(painter, {{}, area.size() / scale}, plan, data);
    if (plan.plot == Plot::summary) {
        page.draw_summary();
    } else {
        page.draw_figure();
    }
}

}  // namespace twinrun::ui

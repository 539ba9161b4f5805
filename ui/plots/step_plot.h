#pragma once

#include <qcustomplot.h>

#include "core/report/plots.h"

namespace twinrun::ui {

struct PlotInput {
    /// The one that is shown, then others for the growth plot. Empty for the empty plot.
    std::vector<NamedResults> sessions;
    std::optional<Series>
        series;  ///< Empty for all curves of one session, or the default of several.
    LayerView view = LayerView::passes;
    bool is_live = false;  ///< The axis has room for the steps that are still to come.

    [[nodiscard]] const Results& results() const { return *sessions.front().results; }
};

/// What the plots over steps share: a title row with the legend, the step axis with its zoom and
/// cursor, the mark at the first difference, and the emulation mark.
class StepPlot : public QCustomPlot {
    Q_OBJECT

public:
    /// Keeps the zoom, unless there is nothing to show.
    void show_input(const PlotInput& input);

    void show_cursor(StepIndex step);

    /// Back to all steps, and to following them as they arrive.
    virtual void reset_zoom();

    [[nodiscard]] StepRange visible_steps() const;
    [[nodiscard]] bool is_zoomed() const { return xAxis->range() != all_steps_; }

    void set_title(const QString& title) { title_->setText(title); }

    /// Keeps room beside the title for a widget that chooses what is plotted.
    void put_beside_title(QWidget* widget);

    /// Draws these steps for a figure. What lies outside them is gone for good: SVG does not clip.
    void print(QCPPainter& painter, QRect area, StepRange steps);

signals:
    /// `row` is where the vertical axis was clicked.
    void picked(twinrun::StepIndex step, double row);

protected:
    /// `definition` is the title's tooltip.
    StepPlot(const QString& title, QString definition, QWidget* parent);

    /// With no name, the graph stays out of the legend.
    QCPGraph* add_graph(const QString& name, const QPen& pen);

    /// An upright line at that step. `row` counts lines of text from the top, for its label.
    void mark_step(StepIndex step, const QString& text, const QColor& colour, int row);

    [[nodiscard]] QColor ground() const { return palette().color(QPalette::Base); }
    [[nodiscard]] StepIndex step_at(double x) const;

    bool event(QEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void updateLayout() override;

private:
    /// Adds the graphs and items, and sets the vertical axis. Returns false if there is nothing.
    virtual bool add_input(const PlotInput& input) = 0;
    [[nodiscard]] virtual QString empty_text(bool has_session) const = 0;
    [[nodiscard]] virtual QString tooltip_at(QPoint /*position*/) const { return {}; }

    /// Whether notes can stand above the data.
    [[nodiscard]] virtual bool has_headroom() const { return true; }

    /// At a position given as fractions of the axes' rectangle, from its top left.
    QCPItemText* add_note(const QString& text, QPointF position, Qt::Alignment alignment);
    virtual void add_own_marks(const PlotInput& /*input*/) {}
    void add_marks(const PlotInput& input);
    void apply_palette();
    void build_title_row(const QString& title);
    void keep_within_steps();

    QString definition_;
    QCPTextElement* title_ = nullptr;
    QWidget* beside_title_ = nullptr;
    QPointer<QCPItemRect> cursor_;
    QCPRange all_steps_{-0.5, 10.5};
};

}  // namespace twinrun::ui

#pragma once

#include <qcustomplot.h>

#include "core/view/layer_map.h"

namespace twinrun::ui {

struct PlotInput {
    /// The session that is shown, then others for the growth plot. Empty if nothing is shown.
    std::vector<NamedResults> sessions;
    /// If empty, one session shows all its series, and several sessions show their default one.
    std::optional<Series> series;
    const LayerMap* map = nullptr;
    std::vector<LayerKey> curves;  ///< Layers and series that are pinned to the growth plot.
    bool is_live = false;          ///< If set, the step axis also spans the steps still to come.
    /// The series that the loss plot shows. If empty, it shows the loss that is trained on.
    std::string logged;

    [[nodiscard]] const Results& results() const { return *sessions.front().results; }
};

/// What the plots over steps share: a title row with the legend, the step axis with its zoom and
/// cursor, the mark at the first difference, and the emulation mark.
class StepPlot : public QCustomPlot {
    Q_OBJECT

public:
    /// Rebuilds the plot. The zoom is kept unless the input has no session.
    void show_input(const PlotInput& input);

    void show_cursor(StepIndex step);

    /// Shows all steps again. The axis then follows new steps as they arrive.
    virtual void reset_zoom();

    [[nodiscard]] StepRange visible_steps() const;
    [[nodiscard]] bool is_zoomed() const { return xAxis->range() != all_steps_; }

    void set_title(const QString& title) { title_->setText(title); }

    /// Keeps room beside the title for a widget that chooses what is plotted.
    void put_beside_title(QWidget* widget);

    /// Draws these steps for a figure. It deletes the data outside them, because SVG does not clip.
    void print(QCPPainter& painter, QRect area, StepRange steps);

signals:
    /// The user clicked the plot. `row` is the click's coordinate on the vertical axis.
    void picked(twinrun::StepIndex step, double row);
    void label_picked(double row);  ///< The same for a click left of the vertical axis.

protected:
    struct Texts {
        QString title;
        QString definition;       ///< The title's tooltip.
        QString without_session;  ///< Shown in the empty plot while no session is open.
        QString without_data;     ///< Shown in the empty plot if the session has nothing to draw.
    };

    StepPlot(Texts texts, QWidget* parent);

    /// Limits the axis's zoom and pan, so that it shows at least one unit and nothing beyond `all`.
    static void keep_within(QCPAxis* axis, const QCPRange& all);

    /// With no name, the graph stays out of the legend.
    QCPGraph* add_graph(const QString& name, const QPen& pen);

    /// Draws a vertical line at the step, with its label `row` lines of text below the top.
    void mark_step(StepIndex step, const QString& text, const QColor& colour, int row);

    [[nodiscard]] QColor ground() const { return palette().color(QPalette::Base); }
    [[nodiscard]] StepIndex step_at(double x) const;

    bool event(QEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void updateLayout() override;

private:
    /// Adds the graphs and items, and sets the vertical axis. Returns false if there is nothing.
    virtual bool add_input(const PlotInput& input) = 0;
    [[nodiscard]] virtual QString tooltip_at(QPoint /*position*/) const { return {}; }

    [[nodiscard]] virtual bool draws_all_sessions() const { return false; }
    [[nodiscard]] virtual bool has_room_for_notes() const { return true; }

    /// Adds text at `position`, given in fractions of the axis rectangle from its top left.
    QCPItemText* add_note(const QString& text, QPointF position, Qt::Alignment alignment);
    virtual void add_own_marks(const PlotInput& /*input*/) {}
    void add_marks(const PlotInput& input);
    void apply_palette();
    void build_title_row();

    Texts texts_;
    QCPTextElement* title_ = nullptr;
    QWidget* beside_title_ = nullptr;
    QPointer<QCPItemRect> cursor_;
    std::vector<std::pair<QCPItemText*, int>> labels_;  ///< Of marked steps, each with its row.
    QCPRange all_steps_{-0.5, 10.5};
};

}  // namespace twinrun::ui

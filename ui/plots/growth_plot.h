#pragma once

#include "core/results/growth.h"
#include "ui/plots/step_plot.h"

namespace twinrun::ui {

/// How far apart the loss, the gradients and the weights are at each step; or one of these for each
/// of several sessions.
///
/// The axis is linear in decades, not logarithmic, because two values have no place on a log axis:
/// "equal in every bit" and "NaN or infinite" each get a band of their own.
class GrowthPlot final : public StepPlot {
public:
    explicit GrowthPlot(QWidget* parent = nullptr);

private:
    struct Line;
    struct Scale;

    bool add_input(const PlotInput& input) override;
    [[nodiscard]] bool draws_all_sessions() const override { return true; }
    void add_own_marks(const PlotInput& input) override;

    void draw_range(const std::vector<Band>& bands, const QString& name, const Line& line,
                    const Scale& scale);
    void draw_axis(const Scale& scale);
    void draw_band(double centre, double height);

    /// `lane`, from -1 to 1, offsets the line inside a band, so that lines there do not overlap.
    void draw_line(const Line& line, double lane, const Scale& scale);
    [[nodiscard]] QCPScatterStyle marker(const QColor& colour, Measure measure) const;
};

}  // namespace twinrun::ui

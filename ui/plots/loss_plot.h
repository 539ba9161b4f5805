#pragma once

#include "ui/plots/step_plot.h"

namespace twinrun::ui {

/// The loss that each run is trained on, or another series that they log.
class LossPlot final : public StepPlot {
public:
    explicit LossPlot(QWidget* parent = nullptr);

protected:
    void updateLayout() override;

private:
    bool add_input(const PlotInput& input) override;
};

}  // namespace twinrun::ui

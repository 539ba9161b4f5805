#pragma once

#include <QWidget>

#include "core/plan/catalog.h"
#include "core/plan/kernel_plan.h"

class QComboBox;

namespace twinrun::ui {

/// A kernel switch for each run and each switchable op of an experiment.
class KernelSwitches final : public QWidget {
public:
    /// `initial` is run A's plan and run B's, or empty for the defaults.
    KernelSwitches(const ExperimentInfo& experiment, const std::vector<KernelPlan>& initial);

    /// Returns run A's plan, then run B's.
    [[nodiscard]] std::vector<KernelPlan> plans() const;

private:
    QComboBox* make_switch(const std::string& op, std::size_t run);

    std::map<std::string, std::array<QComboBox*, 2>> switches_;
};

}  // namespace twinrun::ui

#pragma once

#include "ui/panels/run_form.h"

namespace twinrun::ui {

class KernelSwitches;

class ExperimentForm final : public RunForm {
public:
    /// Fills the form from `plan`, which must come from TrainingPlan::checked().
    explicit ExperimentForm(const TrainingPlan& plan, const std::vector<KernelPlan>& kernels = {});

    [[nodiscard]] Setup setup() const override;

private:
    void add_data_row(const std::filesystem::path& chosen);

    std::string experiment_;
    KernelSwitches* kernels_;
    QComboBox* device_ = nullptr;
    QComboBox* data_ = nullptr;
    QSpinBox* steps_ = nullptr;
    QSpinBox* seed_ = nullptr;
    /// Each option's name, and a function that returns its editor's current value.
    std::map<std::string, std::function<std::string()>> options_;
};

}  // namespace twinrun::ui

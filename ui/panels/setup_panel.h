#pragma once

#include <QWidget>

#include "core/plan/probe_settings.h"
#include "core/plan/training_plan.h"
#include "ui/panels/option_editors.h"

class QAction;
class QComboBox;
class QScrollArea;
class QSpinBox;

namespace twinrun::ui {

class KernelSwitches;

struct Setup {
    TrainingPlan plan;
    std::vector<KernelPlan> kernels;
    TensorSettings tensors;
};

/// What to run, and the buttons that start and stop it.
class SetupPanel final : public QWidget {
public:
    SetupPanel(QAction* run, QAction* stop, QWidget* parent = nullptr);

    [[nodiscard]] Setup setup() const;
    void choose(const std::string& experiment);
    void set_editable(bool editable);

private:
    void build_page(const ExperimentInfo& experiment);
    void add_training_rows(const ExperimentInfo& experiment, QFormLayout& form);
    QComboBox* make_data_choice();

    QComboBox* experiment_;
    QScrollArea* page_;

    // These belong to the page, which is built anew for each experiment.
    KernelSwitches* kernels_ = nullptr;
    QComboBox* device_ = nullptr;
    QComboBox* data_ = nullptr;
    QSpinBox* steps_ = nullptr;
    QSpinBox* seed_ = nullptr;
    QComboBox* tensors_ = nullptr;
    OptionValues options_;
};

}  // namespace twinrun::ui

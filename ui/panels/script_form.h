#pragma once

#include "core/results/results.h"
#include "ui/panels/run_form.h"

class QCheckBox;
class QLineEdit;

namespace twinrun::ui {

class KernelSwitches;

/// The form for the user's command.
class ScriptForm final : public RunForm {
public:
    ScriptForm();

    [[nodiscard]] Setup setup() const override;

    /// Takes a session's commands, folder, steps and kernels, with its fix if it has one. A session
    /// may come from anyone, so the form then runs only after the user has seen those in full.
    void load(const Results& results);

    /// Empties the form if its commands came from a session.
    void forget_session();

    /// Whether run B is to go on from run A's first checkpoint.
    void set_resumes(bool resumes);

    /// After a run of this form: adds switches for the ops that raced, or would on a GPU.
    void follow_run(const Results& results);

private:
    void show_kernels(const std::vector<KernelPlan>& plans);
    void offer_switches(const Results& results);

    QLineEdit* command_;
    QLineEdit* command_b_;
    QLineEdit* against_;
    QCheckBox* allows_rounding_;
    QCheckBox* resumes_;
    QLineEdit* folder_;
    KernelSwitches* kernels_ = nullptr;
    bool is_foreign_ = false;
    QSpinBox* steps_ = nullptr;
    QCheckBox* parallel_;
    QCheckBox* in_place_;
};

}  // namespace twinrun::ui

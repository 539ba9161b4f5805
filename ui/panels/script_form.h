#pragma once

#include "core/results/results.h"
#include "ui/panels/question.h"
#include "ui/panels/run_form.h"

class QCheckBox;
class QLineEdit;
class QToolButton;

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

    /// Shows only the fields that the question needs, and empties the others.
    void ask(Question question);

    /// After a run of this form: adds switches for the ops that raced, or would on a GPU.
    void follow_run(const Results& results);

private:
    void add_versions_rows();
    void add_further_rows();
    void show_fields();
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
    QToolButton* shows_more_;
    QLabel* heading_of_b_ = nullptr;
    int first_further_row_ = 0;
    Question question_ = Question::repeats;
};

}  // namespace twinrun::ui

#pragma once

#include "core/results/results.h"
#include "ui/panels/question.h"
#include "ui/panels/run_form.h"

class QScrollArea;

namespace twinrun::ui {

class ScriptForm;

/// What to run, and the buttons that start and stop it.
class SetupPanel final : public QWidget {
public:
    SetupPanel(QAction* run, QAction* stop);

    [[nodiscard]] Setup setup() const;

    /// Shows the experiment's form with its default values.
    void choose_experiment(const std::string& name);
    void choose_script(Question question);

    /// Fills the form from a recording, so that the user can run it again with one thing changed.
    void load_from_session(const Results& results);

    /// Takes the results of running the form as it is.
    void follow_run(const Results& results);

    void set_editable(bool editable);

private:
    void show_form(int choice, RunForm* form);
    void show_choice(int choice);

    QComboBox* choices_;
    QScrollArea* page_;
    ScriptForm* script_;  ///< Keeps what was typed into it while an experiment's form is shown.
    RunForm* form_ = nullptr;
};

}  // namespace twinrun::ui

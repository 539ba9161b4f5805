#pragma once

#include "core/report/results.h"
#include "ui/panels/run_form.h"

class QScrollArea;

namespace twinrun::ui {

/// What to run, and the buttons that start and stop it.
class SetupPanel final : public QWidget {
public:
    SetupPanel(QAction* run, QAction* stop, QWidget* parent = nullptr);

    [[nodiscard]] Setup setup() const;

    /// With its defaults.
    void choose_experiment(const std::string& name);
    void choose_script();

    /// Takes over the set-up of a built-in experiment's session, so that it can be run again with
    /// one thing changed.
    void adopt(const Results& results);

    void set_editable(bool editable);

private:
    void show_form(int choice, RunForm* form);
    void show_choice(int choice);

    QComboBox* choices_;
    QScrollArea* page_;
    RunForm* script_;  ///< Keeps what was typed into it while an experiment's form is shown.
    RunForm* form_ = nullptr;
};

}  // namespace twinrun::ui

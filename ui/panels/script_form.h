#pragma once

#include "ui/panels/run_form.h"

class QCheckBox;
class QLineEdit;

namespace twinrun::ui {

/// The form for the user's command. It is never filled from a session, because a session
/// may come from a stranger and hold any command.
class ScriptForm final : public RunForm {
public:
    ScriptForm();

    [[nodiscard]] Setup setup() const override;

private:
    QLineEdit* command_;
    QLineEdit* command_b_;
    QCheckBox* allows_rounding_;
    QLineEdit* folder_;
    QComboBox* kernels_ = nullptr;
    QSpinBox* steps_ = nullptr;
    QCheckBox* parallel_;
};

}  // namespace twinrun::ui

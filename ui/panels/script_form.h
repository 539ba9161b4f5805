#pragma once

#include "ui/panels/run_form.h"

class QCheckBox;
class QLineEdit;

namespace twinrun::ui {

/// The user's own command. It is never filled in from a session, which may be someone else's.
class ScriptForm final : public RunForm {
public:
    ScriptForm();

    [[nodiscard]] Setup setup() const override;

private:
    QLineEdit* command_;
    QLineEdit* folder_;
    QComboBox* kernels_;
    QSpinBox* steps_ = nullptr;
    QCheckBox* parallel_;
};

}  // namespace twinrun::ui

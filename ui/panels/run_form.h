#pragma once

#include <QComboBox>
#include <QFormLayout>
#include <functional>

#include "core/trials/record_request.h"
#include "ui/qt_text.h"

class QLabel;
class QSpinBox;

namespace twinrun::ui {

struct Setup {
    std::string subject;  ///< The start of the session's file name.
    /// Builds the request, except for its output. It may throw or read the disk, so jobs call it.
    /// It gets what the user has given for the masks in `foreign_commands`.
    std::function<RecordRequest(const SecretValues&)> request;
    /// If it was filled in from someone's session: what would run, for the user to agree to.
    QString foreign_commands;
    QString folder;
    bool allows_rounding = false;
};

/// The base of the forms for an experiment and for the user's own script.
class RunForm : public QWidget {
public:
    [[nodiscard]] virtual Setup setup() const = 0;

protected:
    explicit RunForm(const QString& description);

    void describe(const QString& description);
    QLabel* add_heading(const QString& text);
    QSpinBox* add_number(const QString& title, const char* name, int minimum, int value);
    void add_recording_rows();
    /// Shows or hides the rows from `first` up to `end`.
    void show_rows(int first, int end, bool shows);

    template <class Enum>
    QComboBox* add_choice(const QString& title, const char* name, const QString& help) {
        auto* choice = new QComboBox;
        choice->setObjectName(name);
        choice->setToolTip(help);
        for (const Enum value : all_values<Enum>()) {
            choice->addItem(to_qt(name_of(value)));
        }
        rows_->addRow(title, choice);
        return choice;
    }

    [[nodiscard]] QFormLayout& rows() const { return *rows_; }
    [[nodiscard]] Level level() const;
    [[nodiscard]] TensorSettings tensors() const;
    [[nodiscard]] std::int64_t copies() const;

private:
    QFormLayout* rows_;
    QLabel* description_;
    QComboBox* level_ = nullptr;
    QComboBox* tensors_ = nullptr;
    QSpinBox* copies_ = nullptr;
};

}  // namespace twinrun::ui

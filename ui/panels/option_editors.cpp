#include "ui/panels/option_editors.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QSpinBox>

#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

struct Editor {
    QWidget* widget;
    std::function<std::string()> value;
};

Editor make_editor(const ExperimentOption& option, const QString& initial) {
    if (!option.choices.empty()) {
        auto* choice = new QComboBox;
        for (const std::string& text : option.choices) {
            choice->addItem(to_qt(text));
        }
        choice->setCurrentText(initial);
        return {choice, [choice] { return choice->currentText().toStdString(); }};
    }
    if (option.whole) {
        auto* number = new QSpinBox;
        number->setRange(static_cast<int>(option.minimum), static_cast<int>(option.maximum));
        number->setValue(initial.toInt());
        return {number, [number] { return std::to_string(number->value()); }};
    }
    // A number is edited as free text, so that 3e-4 can be typed. TrainingPlan validates it later.
    auto* line = new QLineEdit(initial);
    return {line, [line] { return line->text().trimmed().toStdString(); }};
}

}  // namespace

OptionValues add_option_editors(const ExperimentInfo& experiment,
                                const ExperimentInfo::Strings& initial, QFormLayout& form) {
    OptionValues values;
    for (const ExperimentOption& option : experiment.options) {
        const auto [widget, value] = make_editor(option, to_qt(initial.at(option.name)));
        widget->setObjectName(to_qt("option " + option.name));
        widget->setToolTip(to_qt(option.help));
        form.addRow(to_qt(option.title), widget);
        values[option.name] = value;
    }
    return values;
}

}  // namespace twinrun::ui

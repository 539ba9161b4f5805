#include "ui/panels/experiment_form.h"

#include <QLineEdit>
#include <QSpinBox>

#include "core/plan/catalog.h"
#include "ui/file_dialogs.h"
#include "ui/panels/kernel_switches.h"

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

int at_most_an_int(std::uint64_t number) {
    return static_cast<int>(std::min<std::uint64_t>(number, INT_MAX));
}

}  // namespace

ExperimentForm::ExperimentForm(const TrainingPlan& plan, const std::vector<KernelPlan>& kernels)
    : RunForm(to_qt(find_experiment(plan.experiment).description)),
      experiment_(plan.experiment),
      kernels_(new KernelSwitches(find_experiment(plan.experiment), kernels)) {
    const ExperimentInfo& experiment = find_experiment(experiment_);
    add_heading(tr("Kernels"));
    rows().addRow(kernels_);

    add_heading(tr("Training"));
    device_ =
        add_choice<DeviceChoice>(tr("Device"), "device", tr("auto takes a GPU if there is one."));
    device_->setCurrentIndex(
        static_cast<int>(experiment.needs_cpu ? DeviceChoice::cpu : plan.device));
    device_->setEnabled(!experiment.needs_cpu);
    if (experiment.takes_data) {
        add_data_row(plan.data);
    }
    steps_ = add_number(tr("Steps"), "steps", 1, at_most_an_int(plan.steps.value_or(1)));
    seed_ = add_number(tr("Seed"), "seed", 0, at_most_an_int(plan.seed));
    seed_->setToolTip(tr("Both runs get this seed, for their weights and their data."));
    for (const ExperimentOption& option : experiment.options) {
        const auto [widget, value] = make_editor(option, to_qt(plan.options.at(option.name)));
        widget->setObjectName(to_qt("option " + option.name));
        widget->setToolTip(to_qt(option.help));
        rows().addRow(to_qt(option.title), widget);
        options_[option.name] = value;
    }
    add_recording_rows();
}

void ExperimentForm::add_data_row(const std::filesystem::path& chosen) {
    data_ = new QComboBox;
    data_->setObjectName("data");
    data_->setToolTip(tr("Generated shapes, or a folder of IDX files such as Fashion-MNIST."));
    data_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    data_->addItems({tr("generated"), tr("IDX folder…")});
    const auto choose = [this](const std::filesystem::path& folder) {
        data_->insertItem(1, to_qt(folder.filename()), from_path(folder));
        data_->setCurrentIndex(1);
    };
    connect(data_, &QComboBox::activated, this, [this, choose](int index) {
        if (index == data_->count() - 1) {
            data_->setCurrentIndex(0);
            ask_for_folder(this, tr("Choose a folder of IDX files"), choose);
        }
    });
    if (!chosen.empty()) {
        choose(chosen);
    }
    rows().addRow(tr("Data"), data_);
}

Setup ExperimentForm::setup() const {
    TrainingPlan plan{.experiment = experiment_,
                      .steps = steps_->value(),
                      .seed = static_cast<std::uint64_t>(seed_->value()),
                      .device = static_cast<DeviceChoice>(device_->currentIndex()),
                      .data = data_ == nullptr ? "" : to_path(data_->currentData().toString())};
    for (const auto& [name, value] : options_) {
        plan.options[name] = value();
    }
    return {experiment_, [plan, kernels = kernels_->plans(), stored = tensors(), level = level(),
                          count = copies()](const SecretValues& /*secrets*/) {
                RecordRequest request = experiment_request(plan, kernels, count);
                request.tensors = stored;
                request.levels.level = level;
                return request;
            }};
}

}  // namespace twinrun::ui

#include "ui/panels/setup_panel.h"

#include <QAction>
#include <QComboBox>
#include <QFormLayout>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>

#include "ui/file_dialogs.h"
#include "ui/panels/kernel_switches.h"
#include "ui/qt_text.h"
#include "ui/theme.h"

namespace twinrun::ui {
namespace {

constexpr int margin = 8;

QLabel* make_heading(const QString& text) {
    auto* heading = new QLabel(text);
    heading->setFont(heading_font());
    heading->setContentsMargins(0, 10, 0, 0);
    heading->setIndent(0);
    return heading;
}

QPushButton* make_button(QAction* action) {
    auto* button = new QPushButton(action->iconText());
    button->setObjectName(action->objectName() + "_button");
    button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
    button->setMinimumHeight(34);
    button->setEnabled(action->isEnabled());
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    return button;
}

template <class Enum>
QComboBox* make_choice(const char* name, const QString& help) {
    auto* choice = new QComboBox;
    choice->setObjectName(name);
    choice->setToolTip(help);
    for (const Enum value : all_values<Enum>()) {
        choice->addItem(to_qt(name_of(value)));
    }
    return choice;
}

QSpinBox* make_number(const char* name, int minimum, int value) {
    auto* number = new QSpinBox;
    number->setObjectName(name);
    number->setRange(minimum, 999'999'999);
    number->setValue(value);
    return number;
}

}  // namespace

SetupPanel::SetupPanel(QAction* run, QAction* stop, QWidget* parent)
    : QWidget(parent), experiment_(new QComboBox(this)), page_(new QScrollArea(this)) {
    experiment_->setObjectName("experiment");
    for (const ExperimentInfo& experiment : experiments()) {
        experiment_->addItem(to_qt(experiment.name));
    }
    connect(experiment_, &QComboBox::currentIndexChanged, this,
            [this](int index) { build_page(experiments().at(index)); });
    page_->setWidgetResizable(true);
    page_->setFrameShape(QFrame::NoFrame);
    page_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    build_page(experiments().front());

    auto* top = new QVBoxLayout;
    top->setContentsMargins(margin, 4, margin, 0);
    top->addWidget(experiment_);
    auto* buttons = new QHBoxLayout;
    buttons->setContentsMargins(margin, 0, margin, margin);
    buttons->addWidget(make_button(run), 2);
    buttons->addWidget(make_button(stop), 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(top);
    layout->addWidget(page_, 1);
    layout->addLayout(buttons);
    setMinimumWidth(fontMetrics().averageCharWidth() * 36);
}

void SetupPanel::build_page(const ExperimentInfo& experiment) {
    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    form->setContentsMargins(margin, 0, margin, 0);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);

    QLabel* description = make_plain_label("description", page);
    description->setText(to_qt(experiment.description));
    description->setForegroundRole(QPalette::PlaceholderText);
    form->addRow(description);

    kernels_ = new KernelSwitches(experiment);
    if (!experiment.switchable_ops.empty()) {
        form->addRow(make_heading(tr("Kernels")));
    }
    form->addRow(kernels_);

    form->addRow(make_heading(tr("Training")));
    add_training_rows(experiment, *form);

    form->addRow(make_heading(tr("Recording")));
    tensors_ = make_choice<TensorPolicy>(
        "tensors",
        tr("Which steps' layer tensors are stored in full. auto: steps 0, 1, 2, 4, 8, …\n"
           "Distances at other steps are estimates."));
    form->addRow(tr("Full tensors"), tensors_);
    page_->setWidget(page);
}

void SetupPanel::add_training_rows(const ExperimentInfo& experiment, QFormLayout& form) {
    device_ = make_choice<DeviceChoice>("device", tr("auto takes a GPU if there is one."));
    if (experiment.needs_cpu) {
        device_->setCurrentIndex(static_cast<int>(DeviceChoice::cpu));
        device_->setEnabled(false);
    }
    form.addRow(tr("Device"), device_);
    data_ = experiment.takes_data ? make_data_choice() : nullptr;
    if (data_ != nullptr) {
        form.addRow(tr("Data"), data_);
    }
    steps_ = make_number("steps", 1, static_cast<int>(experiment.default_steps));
    form.addRow(tr("Steps"), steps_);
    seed_ = make_number("seed", 0, 0);
    seed_->setToolTip(tr("Both runs get this seed, for their weights and their data."));
    form.addRow(tr("Seed"), seed_);
    options_ = add_option_editors(experiment, form);
}

QComboBox* SetupPanel::make_data_choice() {
    auto* choice = new QComboBox;
    choice->setObjectName("data");
    choice->setToolTip(tr("Generated shapes, or a folder of IDX files such as Fashion-MNIST."));
    choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    choice->addItems({tr("generated"), tr("IDX folder…")});
    connect(choice, &QComboBox::activated, choice, [this, choice](int index) {
        if (index == choice->count() - 1) {
            choice->setCurrentIndex(0);
            ask_for_data_folder(this, [choice](const std::filesystem::path& folder) {
                choice->insertItem(1, to_qt(folder.filename()), from_path(folder));
                choice->setCurrentIndex(1);
            });
        }
    });
    return choice;
}

Setup SetupPanel::setup() const {
    Setup setup{.plan = {.experiment = experiment_->currentText().toStdString(),
                         .steps = steps_->value(),
                         .seed = static_cast<std::uint64_t>(seed_->value()),
                         .device = static_cast<DeviceChoice>(device_->currentIndex()),
                         .data = data_ == nullptr ? "" : to_path(data_->currentData().toString())},
                .kernels = kernels_->plans(),
                .tensors = {static_cast<TensorPolicy>(tensors_->currentIndex())}};
    for (const auto& [name, value] : options_) {
        setup.plan.options[name] = value();
    }
    return setup;
}

void SetupPanel::choose(const std::string& experiment) {
    experiment_->setCurrentText(to_qt(experiment));
}

void SetupPanel::set_editable(bool editable) {
    experiment_->setEnabled(editable);
    page_->widget()->setEnabled(editable);
}

}  // namespace twinrun::ui

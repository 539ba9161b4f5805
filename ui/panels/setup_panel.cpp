#include "ui/panels/setup_panel.h"

#include <QAction>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>

#include "core/plan/catalog.h"
#include "core/plan/run_setup.h"
#include "ui/layouts.h"
#include "ui/panels/experiment_form.h"
#include "ui/panels/script_form.h"

namespace twinrun::ui {
namespace {

constexpr int setup_margin = 8;

QPushButton* make_large_button(QAction* action) {
    auto* button = new QPushButton(action->iconText());
    button->setObjectName(action->objectName() + "_button");
    button->setToolTip(action->shortcut().toString(QKeySequence::NativeText));
    button->setMinimumHeight(34);
    button->setEnabled(action->isEnabled());
    QObject::connect(button, &QPushButton::clicked, action, &QAction::trigger);
    QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
    return button;
}

}  // namespace

SetupPanel::SetupPanel(QAction* run, QAction* stop)
    : choices_(new QComboBox(this)), page_(new QScrollArea(this)), script_(new ScriptForm) {
    choices_->setObjectName("experiment");
    for (const ExperimentInfo& experiment : experiments()) {
        choices_->addItem(to_qt(experiment.name));
    }
    choices_->addItem(tr("My own script"));
    connect(choices_, &QComboBox::currentIndexChanged, this, &SetupPanel::show_choice);
    connect(script_->findChild<QLineEdit*>("command"), &QLineEdit::returnPressed, run,
            &QAction::trigger);
    script_->setParent(this);
    script_->hide();
    page_->setWidgetResizable(true);
    page_->setFrameShape(QFrame::NoFrame);
    page_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    show_choice(0);

    auto* top = make_layout<QVBoxLayout>(nullptr, {setup_margin, 4, setup_margin, 0});
    top->addWidget(choices_);
    auto* buttons =
        make_layout<QHBoxLayout>(nullptr, {setup_margin, 0, setup_margin, setup_margin});
    buttons->addWidget(make_large_button(run), 2);
    buttons->addWidget(make_large_button(stop), 1);
    auto* layout = make_layout<QVBoxLayout>(this, {});
    layout->addLayout(top);
    layout->addWidget(page_, 1);
    layout->addLayout(buttons);
    setMinimumWidth(fontMetrics().averageCharWidth() * 36);
}

void SetupPanel::show_choice(int choice) {
    show_form(choice,
              std::cmp_equal(choice, experiments().size())
                  ? static_cast<RunForm*>(script_)
                  : new ExperimentForm(TrainingPlan{experiments().at(choice).name}.checked()));
}

void SetupPanel::show_form(int choice, RunForm* form) {
    const QSignalBlocker not_a_choice(choices_);
    choices_->setCurrentIndex(choice);
    if (form_ == script_) {
        page_->takeWidget()->setParent(this);
    }
    page_->setWidget(form_ = form);
    form->setEnabled(choices_->isEnabled());
}

Setup SetupPanel::setup() const {
    return form_->setup();
}

void SetupPanel::choose_experiment(const std::string& name) {
    show_choice(choices_->findText(to_qt(name)));
}

void SetupPanel::choose_script(Question question) {
    script_->forget_session();
    script_->ask(question);
    show_choice(choices_->count() - 1);
    // The focus is set later, because the panel may not be visible yet.
    QMetaObject::invokeMethod(script_, [this] { script_->setFocus(); }, Qt::QueuedConnection);
}

void SetupPanel::follow_run(const Results& results) {
    if (form_ == script_) {
        script_->follow_run(results);
    }
}

void SetupPanel::load_from_session(const Results& results) {
    const std::vector<std::string>& command = results.runs.front().info.command;
    const RunSetup a(results.runs.front().info);
    const RunSetup b(results.runs.back().info);
    // Files cannot name the op, so the next step is to run the program that wrote them.
    if (!results.are_recordings() && form_ != script_) {
        script_->ask(Question::repeats);
        show_choice(choices_->count() - 1);
    }
    if (command.empty() || !results.are_recordings() || !a.kernels || !b.kernels) {
        return;
    }
    if (a.experiment.empty()) {
        script_->load(results);
        show_choice(choices_->count() - 1);
        return;
    }
    try {
        const TrainingPlan plan =
            TrainingPlan::from_arguments(std::span(command).subspan(1)).checked();
        show_form(choices_->findText(to_qt(plan.experiment)),
                  new ExperimentForm(plan, {*a.kernels, *b.kernels}));
    } catch (const Error&) {
        return;  // The session cannot be run here (its data may be missing), but can be viewed.
    }
}

void SetupPanel::set_editable(bool editable) {
    choices_->setEnabled(editable);
    form_->setEnabled(editable);
}

}  // namespace twinrun::ui

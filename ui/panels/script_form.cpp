#include "ui/panels/script_form.h"

#include <QCheckBox>
#include <QDir>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSpinBox>
#include <QToolButton>

#include "core/plan/run_setup.h"
#include "ui/file_dialogs.h"
#include "ui/panels/kernel_switches.h"

namespace twinrun::ui {
namespace {

/// Splits a plain command at its spaces. A command with any shell syntax goes to /bin/sh instead.
std::vector<std::string> command_words(const QString& command) {
    static const QRegularExpression needs_a_shell(R"([^\w\s./:,=+@%-]|^\w+=)");
    if (command.contains(needs_a_shell)) {
        return {"/bin/sh", "-c", command.toStdString()};
    }
    std::vector<std::string> words = split(command.simplified().toStdString(), ' ');
    std::erase(words, "");
    return words;
}

/// The inverse of `command_words`, with `variables` set in front of the command.
QString command_text(std::vector<std::string> words, const Environment& variables) {
    if (words.size() == 3 && words[0] == "/bin/sh" && words[1] == "-c" && variables.empty()) {
        return to_qt(words[2]);
    }
    for (const auto& [name, value] : variables) {
        words.insert(words.begin(), join({name, value}, "="));
    }
    return (variables.empty() ? "" : "env ") + to_qt(quote_command(words));
}

/// Escapes the secrets for the shell: in a command's text, a masked word is in single quotes.
SecretValues for_single_quotes(SecretValues secrets) {
    for (auto& [mask, value] : secrets) {
        value = join(split(value, '\''), R"('\'')");
    }
    return secrets;
}

}  // namespace

ScriptForm::ScriptForm()
    : RunForm({}),
      command_(new QLineEdit),
      command_b_(new QLineEdit),
      against_(new QLineEdit),
      allows_rounding_(new QCheckBox(tr("Allow rounding"))),
      resumes_(new QCheckBox(tr("Resume from A's checkpoint"))),
      folder_(new QLineEdit(QDir::currentPath())),
      parallel_(new QCheckBox(tr("Side by side"))),
      in_place_(new QCheckBox(tr("Write the real files"))),
      shows_more_(new QToolButton) {
    command_->setObjectName("command");
    command_->setPlaceholderText("python train.py");
    command_->setToolTip(
        tr("As in a shell. Name the Python of your environment, as in .venv/bin/python."));
    setFocusProxy(command_);
    add_heading(tr("Command"));
    rows().addRow(command_);
    add_versions_rows();

    folder_->setObjectName("folder");
    auto* browse = new QToolButton;
    browse->setText("…");
    connect(browse, &QToolButton::clicked, this, [this] {
        ask_for_folder(
            this, tr("Choose the folder to run in"),
            [this](const std::filesystem::path& folder) { folder_->setText(from_path(folder)); });
    });
    auto* folder_row = new QHBoxLayout;
    folder_row->addWidget(folder_);
    folder_row->addWidget(browse);
    add_heading(tr("Folder"));
    rows().addRow(folder_row);

    steps_ = add_number(tr("Steps"), "steps", 0, 0);
    steps_->setSpecialValueText(tr("all"));
    steps_->setToolTip(tr("Ends each run after this many steps."));

    shows_more_->setObjectName("more_options");
    shows_more_->setText(tr("More options"));
    shows_more_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    shows_more_->setAutoRaise(true);
    shows_more_->setCheckable(true);
    connect(shows_more_, &QToolButton::toggled, this, &ScriptForm::show_fields);
    rows().addRow(shows_more_);
    add_further_rows();
    show_fields();
}

void ScriptForm::add_versions_rows() {
    command_b_->setObjectName("command_b");
    command_b_->setToolTip(
        tr("Another version to compare it with: ported, compiled or in another precision."));
    allows_rounding_->setObjectName("allow_rounding");
    allows_rounding_->setToolTip(
        tr("Asks whether anything worse than rounding happened. It takes up to four more runs."));
    // Two versions hardly ever agree in every bit, so allow rounding when B gets a command.
    connect(command_b_, &QLineEdit::textChanged, this,
            [this, was_empty = true](const QString& text) mutable {
                if (std::exchange(was_empty, text.isEmpty()) != text.isEmpty()) {
                    allows_rounding_->setChecked(!text.isEmpty() && !resumes_->isChecked() &&
                                                 question_ != Question::machines);
                }
            });
    heading_of_b_ = add_heading({});
    rows().addRow(command_b_);
    against_->setObjectName("against");
    against_->setPlaceholderText(tr("The working tree"));
    against_->setToolTip(
        tr("A git revision, such as HEAD or v1.2. Run A sees its files, and run B the working "
           "tree. Your checkout stays as it is."));
    add_heading(tr("Run A's git revision"));
    rows().addRow(against_);
    rows().addRow(allows_rounding_);
}

void ScriptForm::add_further_rows() {
    first_further_row_ = rows().rowCount();
    add_heading(tr("Kernels"));
    rows().addRow(kernels_ = new KernelSwitches({}));

    add_heading(tr("Running"));
    resumes_->setObjectName("resume");
    resumes_->setToolTip(
        tr("Run B starts from the files as they were when run A had saved its first checkpoint."));
    rows().addRow(resumes_);
    // Run B then follows run A, on a copy of its files.
    connect(resumes_, &QCheckBox::toggled, this, [this](bool resumes) {
        for (QCheckBox* excluded : {parallel_, in_place_}) {
            excluded->setChecked(excluded->isChecked() && !resumes);
            excluded->setEnabled(!resumes);
        }
    });

    parallel_->setObjectName("parallel");
    parallel_->setToolTip(tr("Only if the two runs can share memory and ports."));
    rows().addRow(parallel_);
    in_place_->setObjectName("in_place");
    in_place_->setToolTip(
        tr("Otherwise your files stay as they are, and what the two runs write is kept beside the "
           "session."));
    rows().addRow(in_place_);
    add_recording_rows();
}

void ScriptForm::show_fields() {
    const QuestionText text = text_of(question_);
    const bool shows_all = shows_more_->isChecked();
    const bool asks_for_b = !text.second_command.isEmpty();
    describe(text.advice);
    heading_of_b_->setText(asks_for_b ? text.second_command : tr("Run B's command"));
    command_b_->setPlaceholderText(asks_for_b ? text.second_example : tr("The same"));
    shows_more_->setArrowType(shows_all ? Qt::DownArrow : Qt::RightArrow);
    const auto row_of = [this](QWidget* field) {
        int row = 0;
        rows().getWidgetPosition(field, &row, nullptr);
        return row;
    };
    show_rows(row_of(heading_of_b_), row_of(command_b_) + 1, shows_all || asks_for_b);
    show_rows(row_of(command_b_) + 1, row_of(allows_rounding_) + 1,
              shows_all || question_ == Question::versions);
    show_rows(first_further_row_, rows().rowCount(), shows_all);
}

void ScriptForm::forget_session() {
    if (std::exchange(is_foreign_, false)) {
        command_->setText({});
        command_b_->setText({});
        against_->setText({});
        folder_->setText(QDir::currentPath());
        steps_->setValue(0);
        show_kernels({});
    }
}

void ScriptForm::ask(Question question) {
    if (std::exchange(question_, question) != question) {
        command_b_->clear();
        against_->clear();
        // A switch that was set for another question would change this one's answer unseen.
        shows_more_->setChecked(false);
        show_kernels({});
    }
    resumes_->setChecked(question == Question::resume);
    allows_rounding_->setChecked(question == Question::versions);
    show_fields();
}

void ScriptForm::show_kernels(const std::vector<KernelPlan>& plans) {
    auto* kernels = new KernelSwitches(plans);
    delete rows().replaceWidget(kernels_, kernels);
    delete std::exchange(kernels_, kernels);
    show_fields();
}

void ScriptForm::load(const Results& results) {
    const auto texts = [this] {
        return QStringList{command_->text(), command_b_->text(), folder_->text()};
    };
    const QStringList before = texts();
    const RunInfo& a = results.runs.front().info;
    const RunInfo& b = results.runs.back().info;
    const Environment variables =
        results.trials.fix ? results.trials.fix->variables() : Environment();
    command_->setText(command_text(a.command, variables));
    command_b_->setText(a.command == b.command ? "" : command_text(b.command, variables));
    against_->setText(to_qt(RunSetup(a).revision));
    command_->setCursorPosition(0);
    allows_rounding_->setChecked(results.rounding.has_value());
    resumes_->setChecked(RunSetup(b).is_to_resume);
    folder_->setText(from_path(RunSetup(a).launch_folder));
    steps_->setValue(static_cast<int>(std::clamp<std::int64_t>(a.planned_steps, 0, INT_MAX)));
    is_foreign_ |= texts() != before;
    shows_more_->setChecked(true);  // A session may have set any field.
    show_kernels(
        {RunSetup(a).kernels.value_or(KernelPlan()), RunSetup(b).kernels.value_or(KernelPlan())});
    offer_switches(results);
}

void ScriptForm::follow_run(const Results& results) {
    // Secrets that were asked for are not kept, so the next run has to ask again.
    shows_more_->setChecked(true);  // The switches that are offered next must be in sight.
    is_foreign_ = !masks_in((command_->text() + command_b_->text()).toStdString()).empty();
    offer_switches(results);
}

void ScriptForm::offer_switches(const Results& results) {
    if (const RecordingReport* const recordings = results.recordings();
        recordings != nullptr && results.report) {
        for (const Finding& origin : results.report->origins) {
            kernels_->add_op(origin.kernel_switch);
        }
        for (const RacingUse& use : recordings->would_race) {
            kernels_->add_op(use.op);
        }
    }
}

Setup ScriptForm::setup() const {
    static const QRegularExpression script(R"(([\w-]+)\.py\b)");
    const QString command = command_->text().trimmed();
    const QString name = script.match(command).captured(1);
    const QStringList commands{command_->text(), command_b_->text()};
    return {
        name.isEmpty() ? "script" : name.toStdString(),
        [a = command_words(command), b = command_words(command_b_->text().trimmed()),
         folder = to_path(folder_->text()), kernels = kernels_->plans(), steps = steps_->value(),
         copies = copies(), tensors = tensors(), level = level(),
         takes_turns = !parallel_->isChecked(), allows_rounding = allows_rounding_->isChecked(),
         is_in_place = in_place_->isChecked(), against = against_->text().trimmed().toStdString(),
         resumes = resumes_->isChecked()](const SecretValues& secrets) {
            const auto run_of = [&](std::size_t run, const std::vector<std::string>& words) {
                return command_runs(unmask(words, for_single_quotes(secrets)), folder,
                                    {kernels[run]})
                    .front();
            };
            RecordRequest request =
                script_request({run_of(0, a), run_of(1, b.empty() ? a : b)}, steps, copies);
            request.tensors = tensors;
            request.levels.level = allows_rounding ? Level::ops : level;
            request.takes_turns = takes_turns;
            request.allows_rounding = allows_rounding;
            request.is_in_place = is_in_place;
            request.b_sees_what_a_wrote = !b.empty() && !request.stands_for_two_machines();
            if (resumes) {
                request.resume();
            }
            if (!against.empty()) {
                request.compare_with(against);
            }
            return request;
        },
        is_foreign_ ? commands.join('\n').trimmed() : "", folder_->text(),
        allows_rounding_->isChecked()};
}

}  // namespace twinrun::ui

#include "ui/panels/script_form.h"

#include <QCheckBox>
#include <QDir>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSpinBox>
#include <QToolButton>

#include "ui/file_dialogs.h"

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

}  // namespace

ScriptForm::ScriptForm()
    : RunForm(tr("Runs your command twice, or two versions, and compares every op.")),
      command_(new QLineEdit),
      command_b_(new QLineEdit),
      allows_rounding_(new QCheckBox(tr("Allow rounding"))),
      folder_(new QLineEdit(QDir::currentPath())),
      parallel_(new QCheckBox(tr("Side by side"))) {
    command_->setObjectName("command");
    command_->setPlaceholderText("python train.py");
    command_->setToolTip(
        tr("As in a shell. Name the Python of your environment, as in .venv/bin/python."));
    setFocusProxy(command_);
    add_heading(tr("Command"));
    rows().addRow(command_);

    command_b_->setObjectName("command_b");
    command_b_->setPlaceholderText(tr("The same"));
    command_b_->setToolTip(
        tr("Another version to compare it with: ported, compiled or in another precision."));
    allows_rounding_->setObjectName("allow_rounding");
    allows_rounding_->setToolTip(
        tr("Asks whether anything worse than rounding happened. It takes two control runs more."));
    // Two versions hardly ever agree in every bit, so that is what one wants to know of them.
    connect(command_b_, &QLineEdit::textChanged, this,
            [this, was_empty = true](const QString& text) mutable {
                if (std::exchange(was_empty, text.isEmpty()) != text.isEmpty()) {
                    allows_rounding_->setChecked(!text.isEmpty());
                }
            });
    add_heading(tr("Run B's command"));
    rows().addRow(command_b_);
    rows().addRow(allows_rounding_);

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

    add_heading(tr("Running"));
    kernels_ = add_choice<KernelMode>(tr("Kernels"), "kernels",
                                      tr("stock is PyTorch's own. shuffled emulates a GPU's "
                                         "races.\nType OP=MODE to switch one op."));
    kernels_->setEditable(true);
    kernels_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    steps_ = add_number(tr("Steps"), "steps", 0, 0);
    steps_->setSpecialValueText(tr("all"));
    steps_->setToolTip(tr("Ends each run after so many."));
    parallel_->setObjectName("parallel");
    parallel_->setToolTip(tr("Only if the two runs can share memory, ports and output folders."));
    rows().addRow(parallel_);
    add_recording_rows();
}

Setup ScriptForm::setup() const {
    static const QRegularExpression script(R"(([\w-]+)\.py\b)");
    const QString command = command_->text().trimmed();
    const QString name = script.match(command).captured(1);
    return {
        name.isEmpty() ? "script" : name.toStdString(),
        [a = command_words(command), b = command_words(command_b_->text().trimmed()),
         folder = to_path(folder_->text()), kernels = kernels_->currentText().toStdString(),
         steps = steps_->value(), copies = copies(), tensors = tensors(), level = level(),
         takes_turns = !parallel_->isChecked(), allows_rounding = allows_rounding_->isChecked()] {
            const auto run_of = [&](const std::vector<std::string>& words) {
                return command_runs(words, folder, {KernelPlan::parse(kernels)}).front();
            };
            RecordRequest request =
                script_request({run_of(a), run_of(b.empty() ? a : b)}, steps, copies);
            request.tensors = tensors;
            request.levels.level = allows_rounding ? Level::ops : level;
            request.takes_turns = takes_turns;
            request.allows_rounding = allows_rounding;
            return request;
        }};
}

}  // namespace twinrun::ui

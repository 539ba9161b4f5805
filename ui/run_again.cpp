#include "ui/run_again.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "ui/confirm.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

void ask_for_secrets(QWidget* parent, const QString& commands, const RunHandler& then) {
    const std::vector<std::string> masks = masks_in(commands.toStdString());
    if (masks.empty()) {
        then({});
        return;
    }
    auto* dialog = new QDialog(parent);
    dialog->setObjectName("secrets");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Give the secrets again"));
    dialog->setMinimumWidth(520);
    auto* rows = new QFormLayout(dialog);
    QLabel* const text = make_plain_label("commands", dialog);
    text->setText(
        QObject::tr("The session does not hold the secrets in this command. What you type "
                    "is used to run it, and is not stored.\n\n%1\n")
            .arg(commands));
    rows->addRow(text);
    std::map<std::string, const QLineEdit*> fields;
    for (const std::string& mask : masks) {
        auto* field = new QLineEdit;
        field->setEchoMode(QLineEdit::Password);
        rows->addRow(to_qt(mask), field);
        fields[mask] = field;
    }
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    rows->addRow(buttons);
    buttons->addButton(QObject::tr("Run"), QDialogButtonBox::AcceptRole)->setDefault(true);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, parent, [fields, then] {
        SecretValues values;
        for (const auto& [mask, field] : fields) {
            values[mask] = field->text().toStdString();
        }
        then(values);
    });
    dialog->open();
}

}  // namespace

void ask_to_run(QWidget* parent, const QString& commands, const QString& folder,
                const RunHandler& then) {
    const QString text = QObject::tr(
                             "This runs, several times:\n\n%1\n\nin %2\n\n"
                             "It was filled in from a session. Go on only if you know it.")
                             .arg(commands, folder);
    confirm(parent,
            {QObject::tr("Run this command?"), text, QObject::tr("Run"), QMessageBox::AcceptRole},
            [=] { ask_for_secrets(parent, commands, then); });
}

void ask_to_run_again(QWidget* parent, const Results& results, const RunHandler& then) {
    const RunOverview& run = results.runs.front();
    if (const RunSetup setup(run.info); setup.experiment.empty()) {
        // Show the arguments that will run. The "command" setting could say something else.
        ask_to_run(parent, to_qt(quote_command(run.info.command)), to_qt(setup.launch_folder),
                   then);
    } else {
        then({});
    }
}

}  // namespace twinrun::ui

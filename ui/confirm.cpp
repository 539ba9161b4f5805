#include "ui/confirm.h"

#include <QDialogButtonBox>
#include <QDir>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>

#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "core/store/kept_files.h"
#include "ui/qt_text.h"

namespace twinrun::ui {
namespace {

struct Confirmation {
    QString title;
    QString text;    ///< Shown as plain text, because it may come from a user's file.
    QString button;  ///< The label of the button that agrees.
    QMessageBox::ButtonRole role;
};

/// Calls `then` once the user has agreed. Cancel is the default, so a stray Enter does no harm.
void confirm(QWidget* parent, const Confirmation& asked, const std::function<void()>& then) {
    auto* question =
        new QMessageBox(QMessageBox::Warning, asked.title, asked.text, QMessageBox::Cancel, parent);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* const agree = question->addButton(asked.button, asked.role);
    agree->setObjectName("agree");
    question->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(agree, &QPushButton::clicked, parent, then);
    question->open();
}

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
                             "It was filled in from a session. Go on only if you trust it.")
                             .arg(commands, folder);
    confirm(parent,
            {QObject::tr("Run this command?"), text, QObject::tr("Run"), QMessageBox::AcceptRole},
            [=] { ask_for_secrets(parent, commands, then); });
}

void ask_to_run_again(QWidget* parent, const Results& results, bool is_agreed,
                      const RunHandler& then) {
    const RunOverview& run = results.runs.front();
    if (const RunSetup setup(run.info); setup.experiment.empty()) {
        // Show the arguments that will run. The "command" setting could say something else.
        QStringList commands{to_qt(quote_command(run.info.command)),
                             to_qt(quote_command(results.runs.back().info.command))};
        commands.removeDuplicates();
        if (is_agreed) {
            ask_for_secrets(parent, commands.join('\n'), then);
        } else {
            ask_to_run(parent, commands.join('\n'), to_qt(setup.launch_folder), then);
        }
    } else {
        then({});
    }
}

void ask_to_delete(QWidget* parent, const QStringList& files,
                   const std::function<void(const QStringList& failures)>& then) {
    constexpr qsizetype most_named = 8;
    qint64 bytes = 0;
    QStringList names;
    QHash<QString, QString> folders;
    for (const QString& file : files) {
        bytes += QFileInfo(file).size();
        names << file;
        if (const auto folder = folder_of_files(to_path(file)); !folder.empty()) {
            folders[file] = from_path(folder);
            names.back() += QObject::tr(", and all that its runs saved in %1").arg(folders[file]);
        }
    }
    const Confirmation asked{
        QObject::tr("Delete for good?"),
        QObject::tr("This deletes %1 (%2), and cannot be undone:\n\n%3")
            .arg(to_qt(counted(files.size(), "session")), QLocale().formattedDataSize(bytes, 1),
                 names.mid(0, most_named).join('\n') + (files.size() > most_named ? "\n…" : "")),
        QObject::tr("Delete"), QMessageBox::DestructiveRole};
    confirm(parent, asked, [files, folders, then] {
        QStringList failures;
        for (const QString& name : files) {
            if (QFile file(name); !file.remove()) {
                failures << QObject::tr("Cannot delete %1: %2.").arg(name, file.errorString());
            } else if (folders.contains(name) && !QDir(folders[name]).removeRecursively()) {
                failures << QObject::tr("Cannot delete all of %1.").arg(folders[name]);
            }
        }
        then(failures);
    });
}

}  // namespace twinrun::ui

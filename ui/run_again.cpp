#include "ui/run_again.h"

#include <QMessageBox>
#include <QPushButton>

#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

void ask_to_run_again(QWidget* parent, const Results& results, const std::function<void()>& then) {
    const RunOverview& run = results.runs.front();
    const RunSetup setup(run.info);
    if (!setup.experiment.empty()) {
        then();
        return;
    }
    // Show the arguments that will run. The session's "command" setting could say something else.
    auto* question = new QMessageBox(
        QMessageBox::Warning, QObject::tr("Run this command?"),
        QObject::tr(
            "This runs the command that the session holds, several times:\n\n%1\n\nin %2\n\n"
            "Go on only if you know it.")
            .arg(to_qt(quote_command(run.info.command)), to_qt(setup.launch_folder)),
        QMessageBox::Cancel, parent);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QPushButton* const agree = question->addButton(QObject::tr("Run"), QMessageBox::AcceptRole);
    agree->setObjectName("agree");
    question->setDefaultButton(QMessageBox::Cancel);
    QObject::connect(agree, &QPushButton::clicked, parent, then);
    question->open();
}

}  // namespace twinrun::ui

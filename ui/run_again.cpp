#include "ui/run_again.h"

#include "core/base/text.h"
#include "core/plan/run_setup.h"
#include "ui/confirm.h"
#include "ui/qt_text.h"

namespace twinrun::ui {

void ask_to_run(QWidget* parent, const QString& commands, const QString& folder,
                const std::function<void()>& then) {
    const QString text = QObject::tr(
                             "This runs, several times:\n\n%1\n\nin %2\n\n"
                             "It was filled in from a session. Go on only if you know it.")
                             .arg(commands, folder);
    confirm(parent,
            {QObject::tr("Run this command?"), text, QObject::tr("Run"), QMessageBox::AcceptRole},
            then);
}

void ask_to_run_again(QWidget* parent, const Results& results, const std::function<void()>& then) {
    const RunOverview& run = results.runs.front();
    if (const RunSetup setup(run.info); setup.experiment.empty()) {
        // Show the arguments that will run. The "command" setting could say something else.
        ask_to_run(parent, to_qt(quote_command(run.info.command)), to_qt(setup.launch_folder),
                   then);
    } else {
        then();
    }
}

}  // namespace twinrun::ui

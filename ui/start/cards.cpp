#include "ui/start/cards.h"

#include <QAction>

#include "core/plan/catalog.h"
#include "ui/menus.h"
#include "ui/panels/setup_panel.h"
#include "ui/start/start_page.h"
#include "ui/workbench.h"

namespace twinrun::ui {

void add_cards(StartPage& page, const Menus& menus, Workbench& workbench,
               const std::function<void()>& leave) {
    const auto tr = [](const char* text) { return StartPage::tr(text); };
    const auto set_up = [&workbench, leave] {
        leave();
        workbench.reveal("run");
    };
    using enum Question;
    for (const Question question : {repeats, versions, resume, nonfinite, machines}) {
        const QuestionText text = text_of(question);
        page.add_card(text.title, text.summary, tr("Set up"), [&workbench, set_up, question] {
            set_up();
            workbench.setup().choose_script(question);
        });
    }
    page.add_card(
        tr("Compare two files"),
        tr("Logs, checkpoints or recordings that you already have; or one file that holds "
           "both runs."),
        tr("Choose"), [&menus] { menus.open->trigger(); });

    page.add_example(tr("Sample session"),
                     tr("Two finished runs that part at one op. It needs no PyTorch."),
                     [&menus] { menus.open_sample->trigger(); });
    for (const ExperimentInfo& experiment : twinrun::experiments()) {
        page.add_example(to_qt(experiment.name), to_qt(experiment.description), [&] {
            workbench.setup().choose_experiment(experiment.name);
            menus.run->trigger();
        });
    }
    page.add_example(tr("Change the set-up"),
                     tr("Choose a case's kernels, steps, seed and data before you run it."),
                     set_up);
}

}  // namespace twinrun::ui

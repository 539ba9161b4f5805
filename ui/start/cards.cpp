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
    using enum StartPage::Section;
    const auto tr = [](const char* text) { return StartPage::tr(text); };
    const auto set_up = [&workbench, leave] {
        leave();
        workbench.reveal("run");
    };
    page.add_card(begin, tr("Sample session"),
                  tr("Two finished runs that part at one op. Walk from the verdict to the bit; it "
                     "needs no PyTorch."),
                  tr("Open"), [&menus] { menus.open_sample->trigger(); });
    page.add_card(begin, tr("My own script"),
                  tr("Run your training command twice, unchanged, in your own Python."),
                  tr("Set up"), [&workbench, set_up] {
                      set_up();
                      workbench.setup().choose_script();
                  });
    page.add_card(begin, tr("Check a resume"),
                  tr("Run your command, then again from its first checkpoint, and see what the "
                     "checkpoint loses."),
                  tr("Set up"), [&workbench, set_up] {
                      set_up();
                      workbench.setup().choose_script_that_resumes();
                  });
    page.add_card(
        begin, tr("Compare two files"),
        tr("Logs, checkpoints or recordings that you already have; or one file that holds "
           "both runs."),
        tr("Choose"), [&menus] { menus.open->trigger(); });
    for (const ExperimentInfo& experiment : twinrun::experiments()) {
        page.add_card(experiments, to_qt(experiment.name), to_qt(experiment.description), tr("Run"),
                      [&] {
                          workbench.setup().choose_experiment(experiment.name);
                          menus.run->trigger();
                      });
    }
    page.add_card(experiments, tr("Change the set-up"),
                  tr("Choose each run's kernels, the steps, the seed and the data before you run."),
                  tr("Set up"), set_up);
}

}  // namespace twinrun::ui

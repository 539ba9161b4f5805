#include "core/workflows/side_run.h"

#include "core/process/launch_note.h"

namespace twinrun {
namespace {

ProbeSettings with_journal(ProbeSettings settings, const Workspace& folder) {
    settings.journal = journal_in(folder.folder(), 0);
    return settings;
}

}  // namespace

SideRun::SideRun(const RunRequest& request, const ProbeSettings& settings,
                 const Workspace& workspace, const Observer& observer)
    : folder_(workspace.folder() / "side"),
      settings_(with_journal(settings, folder_)),
      run_(request, settings_, 0, {.should_stop = observer.should_stop}) {}

RunOverview SideRun::finish() {
    RunOverview overview{run_.info()};
    while (const auto step = run_.next()) {
        overview.add(*step);
    }
    overview.end = run_.end();
    if (overview.end.ending == Ending::stopped) {
        throw Stopped();
    }
    if (overview.end.ending == Ending::failed) {
        throw Error("The run failed. " + overview.end.message);
    }
    return overview;
}

}  // namespace twinrun

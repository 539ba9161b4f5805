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

std::vector<double> SideRun::finish() {
    run_.info();
    std::vector<double> seconds;
    while (const auto step = run_.next()) {
        if (!step->is_tail) {
            seconds.push_back(step->seconds);
        }
    }
    const RunEnd end = run_.end();
    if (end.ending == Ending::stopped) {
        throw Stopped();
    }
    if (end.ending == Ending::failed) {
        throw Error("The run failed. " + end.message);
    }
    return seconds;
}

}  // namespace twinrun

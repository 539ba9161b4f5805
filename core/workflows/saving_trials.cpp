#include "core/workflows/saving_trials.h"

#include "core/base/text.h"
#include "core/report/json.h"
#include "core/session/session_writer.h"
#include "core/store/kept_files.h"
#include "core/store/recovery.h"

namespace twinrun {

void save_trials(const Workspace& workspace, const Results& results) {
    workspace.extend([&](const auto& session) { add_trials(session, trials_to_store(results)); });
}

std::filesystem::path extend_session(const std::filesystem::path& session,
                                     const std::filesystem::path& output, const Observer& observer,
                                     const std::function<TrialResults(const Workspace&)>& find) {
    namespace fs = std::filesystem;
    Workspace workspace(output);
    if (std::error_code error; !fs::copy_file(session, workspace.draft(), error)) {
        throw cannot("write", output, error.message());
    }
    fs::permissions(workspace.draft(), fs::perms::owner_write, fs::perm_options::add);
    workspace.mark_finished(workspace.draft());
    save_trials(workspace, {.trials = find(workspace)});
    if (observer.should_stop()) {
        throw Stopped();
    }
    return workspace.publish();
}

Outcome keeping_steps_on_failure(Workspace& workspace, const std::function<Outcome()>& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        workspace.keep(true);
        if (!holds_whole_steps(workspace.folder())) {
            const auto files = keep_files_without_session(workspace.folder(), workspace.output());
            workspace.keep(false);
            if (files.empty()) {
                throw;
            }
            throw Error(std::string(message_of(error)) + "\nThe files that it wrote are in " +
                        files.string() + ".");
        }
        std::error_code ignored;
        remove(workspace.draft(), ignored);
        throw Error(std::string(message_of(error)) +
                    "\nThe steps so far are kept; `twinrun report " +
                    quote_command({workspace.folder()}) + "` recovers them.");
    }
}

}  // namespace twinrun

#include "core/workflows/follow_ups.h"

#include "core/base/text.h"
#include "core/report/json.h"
#include "core/session/session_writer.h"
#include "core/store/kept_files.h"
#include "core/store/recovery.h"

namespace twinrun {

void write_follow_ups(const std::filesystem::path& session, const FollowUps& found) {
    if (found.fix || !found.others.empty()) {
        add_other_runs(session, {found.fix ? to_json(*found.fix) : "", found.others});
    }
    if (found.rounding) {
        add_rounding(session, to_stored(*found.rounding));
    }
    if (found.closer_look.zoom || found.closer_look.origin_values) {
        add_closer_look(session, to_json(found.closer_look), found.kept_tensors);
    }
    if (found.explanation) {
        add_explanation(session, to_json(*found.explanation), found.replayed_inputs);
    }
}

Results with_follow_ups(Results pair, FollowUps found) {
    pair.explanation = std::move(found.explanation);
    pair.others = std::move(found.others);
    pair.closer_look = std::move(found.closer_look);
    pair.fix = std::move(found.fix);
    if (found.rounding) {
        pair.take(std::move(*found.rounding));
    }
    return pair;
}

Results save_follow_ups(const Workspace& workspace, Results pair, FollowUps found) {
    workspace.extend(
        [&](const std::filesystem::path& session) { write_follow_ups(session, found); });
    return with_follow_ups(std::move(pair), std::move(found));
}

std::filesystem::path extend_session(const std::filesystem::path& session,
                                     const std::filesystem::path& output, const Observer& observer,
                                     const std::function<FollowUps(const Workspace&)>& find) {
    namespace fs = std::filesystem;
    Workspace workspace(output);
    if (std::error_code error; !fs::copy_file(session, workspace.draft(), error)) {
        throw cannot("write", output, error.message());
    }
    fs::permissions(workspace.draft(), fs::perms::owner_write, fs::perm_options::add);
    workspace.mark_finished(workspace.draft());
    save_follow_ups(workspace, {}, find(workspace));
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

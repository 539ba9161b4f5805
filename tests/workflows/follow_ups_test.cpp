#include "core/workflows/follow_ups.h"

#include "core/process/launch_note.h"
#include "core/store/pipeline.h"
#include "core/store/recovery.h"
#include "core/store/session_browser.h"
#include "core/trace/journal_reader.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

/// Leaves the workspace as it is once two runs of three steps have ended.
Results finish_twins(const Workspace& workspace) {
    trained(3).write_journal(journal_in(workspace.folder(), 0));
    trained(3, 1).write_journal(journal_in(workspace.folder(), 1));
    JournalReader a(journal_in(workspace.folder(), 0));
    JournalReader b(journal_in(workspace.folder(), 1));
    Results twins =
        run_pipeline(std::array<RunSource*, 2>{&a, &b}, workspace.draft(), [](const Results&) {});
    workspace.mark_finished(workspace.draft());
    return twins;
}

TEST(SavingFollowUps, WritesIntoTheSessionWithoutACopy) {
    const ScratchFolder folder;
    Workspace workspace(folder / "s.h5");
    const Results twins = finish_twins(workspace);
    create_hard_link(workspace.finished_path(), folder / "same file");
    const Results all = save_follow_ups(
        workspace, twins, {.explanation = Explanation{"Because."}, .fix = Fix{.is_fixed = true}});
    EXPECT_TRUE(equivalent(workspace.publish(), folder / "same file"));
    const auto stored = SessionBrowser(folder / "s.h5").results();
    EXPECT_EQ(present(stored->explanation), present(all.explanation));
    EXPECT_EQ(present(stored->fix), present(all.fix));
}

TEST(SavingFollowUps, AFailureThatRuinsTheFileLosesNoStep) {
    const ScratchFolder folder;
    const auto ruin = [](const std::filesystem::path& session) {
        write_file(session, "ruined");
        throw Error("The disk is full.");
    };
    const auto record = [&] {
        Workspace workspace(folder / "s.h5");
        keeping_steps_on_failure(workspace, [&] {
            finish_twins(workspace);
            workspace.extend(ruin);
            return Outcome();
        });
    };
    EXPECT_THAT(record, fails_with("The steps so far are kept"));
    const Report report = present(open_or_recover(folder / "s.h5", {}, {}).results.report);
    EXPECT_EQ(std::pair(report.verdict, report.steps_compared),
              std::pair(Verdict::diverged, std::int64_t{3}));
}

}  // namespace
}  // namespace twinrun::test

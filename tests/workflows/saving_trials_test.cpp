#include "core/workflows/saving_trials.h"

#include "core/pipeline/pipeline.h"
#include "core/process/launch_note.h"
#include "core/store/recovery.h"
#include "core/trace/journal_reader.h"
#include "core/view/session_browser.h"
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

TEST(SavingTrials, WritesIntoTheSessionWithoutACopy) {
    const ScratchFolder folder;
    Workspace workspace(folder / "s.h5");
    Results all = finish_twins(workspace);
    create_hard_link(workspace.finished_path(), folder / "same file");
    all.trials = {.explanation = Explanation{"Because."}, .fix = Fix{.is_fixed = true}};
    save_trials(workspace, all);
    EXPECT_TRUE(equivalent(workspace.publish(), folder / "same file"));
    const auto stored = SessionBrowser(folder / "s.h5").results();
    EXPECT_EQ(present(stored->trials.explanation), present(all.trials.explanation));
    EXPECT_EQ(present(stored->trials.fix), present(all.trials.fix));
}

TEST(SavingTrials, AFailureThatRuinsTheFileLosesNoStep) {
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

#include "core/store/recovery.h"
#include "core/workflows/export/output_file.h"
#include "core/workflows/record.h"
#include "core/workflows/stored_runs.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;

/// Shell scripts stand in for probed programs. `play` delivers the journal that the test prepared
/// under the run's letter.
class Launch : public testing::Test {
protected:
    void prepare(const FakeRun& a, const FakeRun& b, bool complete = true) const {
        a.write_journal(prepared / "A", complete);
        b.write_journal(prepared / "B", complete);
    }

    Outcome run(const std::string& script) {
        const std::string play = R"(play() { cat "$0/$run" >"$TWINRUN_JOURNAL"; }; )"
                                 R"(run=$(basename "$TWINRUN_JOURNAL" .journal); )";
        const RunRequest each{{"/bin/sh", "-c", play + script, prepared.path()}};
        return record({.runs = {each, each}, .schedule_seed = 0, .output = output}, observer);
    }

    ScratchFolder prepared;
    ScratchFolder folder;
    std::filesystem::path output = folder / "s.h5";
    Observer observer;
};

TEST_F(Launch, SavesTheSessionAndLeavesNothingElse) {
    prepare(trained(1), trained(1));
    run("play");
    prepare(trained(4), trained(4, 1));
    const Outcome outcome = run("play");
    EXPECT_EQ(present(outcome.results.report).origins.at(0).step, 1);
    EXPECT_THAT(folder.names(), ElementsAre("s.h5"));

    const Results opened = open_or_recover(output, {}, {}).results;
    EXPECT_EQ(opened.report, outcome.results.report);
    EXPECT_EQ(opened.growth, outcome.results.growth);
    EXPECT_EQ(compare_files({.files = {output}}, {}).results.report, outcome.results.report);
}

TEST_F(Launch, RelaysEachRunsOutputByLine) {
    prepare(trained(1), trained(1));
    std::vector<std::string> lines;
    observer.on_output = [&](std::size_t run, const std::string& line) {
        lines.push_back(run_label(run) + line);
    };
    run("echo one; play; printf two >&2");
    EXPECT_THAT(lines, testing::UnorderedElementsAre("Aone", "Atwo", "Bone", "Btwo"));
}

TEST_F(Launch, StopKeepsTheStepsSoFarAndTheEarlierFile) {
    prepare(trained(1), trained(1));
    const std::string earlier = read_file(run("play").session);
    prepare(trained(1), trained(1), false);
    bool saw_a_step = false;
    observer.on_progress = [&](const Results&) { saw_a_step = true; };
    observer.should_stop = [&] { return saw_a_step; };
    const Outcome outcome = run("play; sleep 600");

    EXPECT_EQ(read_file(output), earlier);
    EXPECT_EQ(outcome.session, folder / "s-interrupted.h5");
    const Report report = present(open_or_recover(outcome.session, {}, {}).results.report);
    EXPECT_TRUE(report.interrupted);
    EXPECT_EQ(report.steps_compared, 1);
}

TEST_F(Launch, StopBeforeTheFirstStepSavesNothing) {
    observer.should_stop = [] { return true; };
    EXPECT_THROW(run("sleep 600"), Stopped);
    EXPECT_THAT(folder.names(), ElementsAre());
}

TEST_F(Launch, ACrashIsNeverIdenticalAndEndsItsTwin) {
    prepare(trained(2), trained(2), false);
    const Outcome outcome = run(R"(play
        if [ "$run" = A ]; then touch "$0/ready"; sleep 600; fi
        until [ -e "$0/ready" ]; do sleep 0.01; done
        echo out of luck; kill -KILL $$)");
    EXPECT_EQ(present(outcome.results.report).verdict, Verdict::inconclusive);
    EXPECT_EQ(outcome.results.runs[0].end.ending, Ending::stopped);
    EXPECT_THAT(outcome.results.runs[1].end.message, testing::EndsWith("SIGKILL."));
    EXPECT_EQ(outcome.results.runs[1].end.last_words, "out of luck");
}

TEST_F(Launch, AJournalThatBreaksOffIsAFailureEvenWithStatusZero) {
    prepare(trained(2), trained(2), false);
    EXPECT_EQ(present(run("play").results.report).verdict, Verdict::inconclusive);
}

TEST_F(Launch, AProgramThatNeverStartsTheProbeIsTrouble) {
    EXPECT_THAT([&] { run("echo hello"); }, fails_with("did not start"));
    EXPECT_THAT([&] { run("echo No such data. >&2; exit 2"); },
                testing::ThrowsMessage<Error>("No such data."));
    EXPECT_THAT(folder.names(), ElementsAre());
}

TEST_F(Launch, AnOutputThatCannotBeWrittenIsRefusedBeforeAnythingRuns) {
    for (const auto& [path, words] : {std::pair{folder / "missing/s.h5", "folder does not exist"},
                                      {folder.path(), "not a plain file"},
                                      {"", "needs a file name"}}) {
        output = path;
        EXPECT_THAT([&] { run(R"(touch "$0/ran")"); }, fails_with(words));
    }
    EXPECT_THAT(prepared.names(), ElementsAre());
}

TEST_F(Launch, WhatCannotBeSavedIsKeptAndCanBeRecovered) {
    prepare(trained(2), trained(2, 0));
    observer.on_progress = [&](const Results&) { create_directory(output); };
    EXPECT_THAT([&] { run("play"); }, fails_with("The steps so far are kept"));
    const auto kept = folder / folder.names().back();
    const Outcome outcome = open_or_recover(kept, {}, {});
    EXPECT_EQ(present(outcome.results.report).verdict, Verdict::diverged);
    EXPECT_THAT(folder.names(), ElementsAre("s-interrupted.h5", "s.h5"));
}

TEST_F(Launch, ComparingNeedsExactlyTwoDistinctRuns) {
    prepare(trained(1), trained(1));
    run("play");
    const auto one = prepared / "A";
    EXPECT_THAT([&] { compare_files({.files = {one}}, {}); }, fails_with("holds one run"));
    EXPECT_THAT([&] { compare_files({.files = {one, output}}, {}); },
                fails_with("s.h5 holds two runs"));
    EXPECT_THAT([&] { compare_files({.files = {one, one}}, {}); },
                fails_with("always equals itself"));
}

TEST_F(Launch, ComparingReplacesNoRecordingAndNoWholeSessionWithAPart) {
    prepare(trained(1), trained(1), false);
    const std::vector journals{prepared / "A", prepared / "B"};
    EXPECT_THAT([&] { compare_files({.files = journals, .output = journals[0]}, {}); },
                fails_with("would replace"));
    write_file(output, "");
    EXPECT_EQ(compare_files({.files = journals, .output = output}, {}).session,
              folder / "s-interrupted.h5");
}

TEST_F(Launch, AnExportThroughALinkReplacesItsTarget) {
    write_file(folder / "target.csv", "step,emulated\n");
    create_symlink("target.csv", folder / "link.csv");
    OutputFile file(folder / "link.csv");
    file.write("new");
    file.publish();
    EXPECT_EQ(read_file(folder / "target.csv"), "new");
    EXPECT_TRUE(is_symlink(folder / "link.csv"));
}

}  // namespace
}  // namespace twinrun::test

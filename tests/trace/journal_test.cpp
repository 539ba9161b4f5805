#include "core/trace/digest.h"
#include "core/trace/journal_reader.h"
#include "core/trace/journal_writer.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

class Journal : public testing::Test {
protected:
    Journal() { run.write_journal(path); }

    /// Reads to the end, and checks that each step is one that was written.
    std::pair<std::size_t, Ending> read_back() {
        JournalReader reader(path);
        std::size_t count = 0;
        while (const auto step = reader.next()) {
            EXPECT_EQ(digest(*step), digest(run.steps.at(count++)));
        }
        return {count, reader.end().ending};
    }

    ScratchFolder folder;
    std::filesystem::path path = folder / "run.journal";
    FakeRun run = trained(3);
};

TEST_F(Journal, GivesBackWhatWasWritten) {
    EXPECT_TRUE(is_journal(path));
    EXPECT_EQ(JournalReader(path).info(), run.info);
    EXPECT_EQ(present(JournalReader(path).next()).ops, run.steps[0].ops);
    EXPECT_EQ(read_back(), std::pair(std::size_t{3}, Ending::completed));
}

TEST_F(Journal, CutAtAnyByteKeepsItsWholeStepsAndNeverReadsAsComplete) {
    const std::string whole = read_file(path);
    std::size_t most = 0;
    for (std::size_t size = 0; size < whole.size(); ++size) {
        write_file(path, whole.substr(0, size));
        const auto [count, ending] = read_back();
        ASSERT_EQ(ending, Ending::failed) << size;
        ASSERT_GE(count, std::exchange(most, count)) << size;
    }
    EXPECT_EQ(most, 3);
}

TEST_F(Journal, DamageAtAnyByteIsNoticed) {
    const std::string whole = read_file(path);
    for (std::size_t at = journal_magic.size(); at < whole.size(); ++at) {
        std::string damaged = whole;
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
        write_file(path, damaged);
        ASSERT_EQ(read_back().second, Ending::failed) << at;
    }
}

TEST_F(Journal, AnEndWithoutAStartIsDamage) {
    JournalWriter(path).write(RunEnd{});
    EXPECT_THAT([&] { JournalReader(path).info(); }, fails_with("is damaged"));
    EXPECT_EQ(read_back().second, Ending::failed);
}

TEST_F(Journal, CanBeFollowedWhileItGrows) {
    JournalWriter writer(path);
    JournalReader reader(path);
    EXPECT_FALSE(reader.has_started());
    writer.write(run.info);
    EXPECT_TRUE(reader.has_started());
    for (const Step& step : run.steps) {
        EXPECT_FALSE(reader.next());
        writer.write(step);
        EXPECT_EQ(present(reader.next()).index, step.index);
    }
}

TEST_F(Journal, StoresEqualTensorsOnce) {
    JournalWriter writer(path);
    writer.write(run.info);
    writer.write(run.steps[0]);  // Its gradient and its weight are both 1.
    EXPECT_EQ(writer.tensor_bytes(), sizeof(float));
}

TEST_F(Journal, AFullDiskIsAnError) {
    EXPECT_THAT([] { JournalWriter("/dev/full"); }, fails_with("No space left"));
}

}  // namespace
}  // namespace twinrun::test

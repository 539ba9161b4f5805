#include "core/outputs/text_comparison.h"

#include <gmock/gmock.h>

namespace twinrun::test {
namespace {

using Lines = std::pair<const char*, const char*>;

OutputComparison compared(const std::string& a, const std::string& b, const TextRules& rules = {}) {
    return compare_texts(a, b, Circumstances(true), rules);
}

TEST(PrintedText, TimesRatesAndMadeUpNamesAreNoDifference) {
    for (const auto& [a, b] : std::initializer_list<Lines>{
             {"2026-01-03 02:10:27,123 [4321] loss 0.5", "2026-01-04 12:10:28,999 [977] loss 0.5"},
             {"W0103 02:10:27.123 4321 x.py:3] hello", "W0103 02:10:29.001 4399 x.py:3] hello"},
             {"Sat Jan  3 02:10:27 2026", "Sun Jan  4 00:00:01 2026"},
             {"loss 0.5 3.2 ms 412 samples/s", "loss 0.5 12.9 ms 1,200 samples/s"},
             {"done in 59s", "done in 1m 0s"},
             {"12.5k tokens/s", "980 tokens/s"},
             {"1.2 s/it", "3.4 it/s"},
             {"/env/site-packages/lib/save.py:881: The folder exists.\nacc 1", "acc 1"},
             {"ids,n,time\n\"1, 2\",2,3.2", "ids,n,time\n\"1, 2\",2,3.3"},
             {"time (ms) | forward: 57.1 | optimizer: 4.4",
              "time (ms) | forward: 61.2 | optimizer: 4.5"},
             {"time across ranks (ms):\n  forward 57.1\nacc 1",
              "time across ranks (ms):\n  forward 61.2\nacc 1"},
             {"| 34C 162W | 15MiB / 81559MiB |", "| 60C 200W | 15MiB / 81559MiB |"},
             {"Test ━━━━ 8/8 0:00:01 • 1701.01it/s", "Test ━━━━━ 8/8 0:00:00 • 919.27it/s"},
             {"Time  0.123 ( 0.456)  Loss 2.3", "Time 10.100 (12.000)  Loss 2.3"},
             {"{'train_runtime': 1.5, 'loss': 2}", "{'train_runtime': 1.25, 'loss': 2}"},
             {"| fps | 812 |", "| fps | 1024 |"},
             {"updt_s:0.5 mem 812", "updt_s:0.6 mem 820"},
             {"epoch,loss,time\n1,0.5,3.2", "epoch,loss,time\n1,0.5,3.3"},
             {"run name: fancy-frog-12", "run name: calm-sea-13"},
             {"in /tmp/tmpab_cd123/x", "in /tmp/tmp0z9y8x7w/x"},
             {"<Net object at 0x7f0000001234>", "<Net object at 0x7f00000abcd0>"},
             {"\r 10%|#  | 1/10 [00:01<00:09, 1it/s]acc 1",
              "\r 20%|## | 2/10 [00:01<00:04, 2it/s]acc 1"},
             {"Downloading https://example.org/w.pth\nacc 1", "acc 1"},
             {"a.py:3: UserWarning: slow\n  warn(x)\nacc 1", "acc 1"}}) {
        EXPECT_FALSE(compared(a, b).differs) << a;
    }
}

TEST(PrintedText, AnythingElseIsAResult) {
    for (const auto& [a, b] :
         std::initializer_list<Lines>{{"mean return 0.51", "mean return 0.52"},
                                      {"0.1234", "0.1235"},
                                      {"crc 1798944287", "crc 1698944287"},
                                      {"sha 3fa85f64", "sha 9b1deb4d"},
                                      {"the cat sat", "the dog sat"},
                                      {"best epoch 3", "best epoch 4"},
                                      {"mean 0.5 min 0.1", "mean 0.6 min 0.1"},
                                      {"loss 0.5 tokens/s 100", "loss 0.6 tokens/s 100"},
                                      {"took 3 s, 0.91", "took 4 s, 0.92"},
                                      {"result on gpu 0 is 0.51", "result on gpu 0 is 0.52"},
                                      {"12:00:01 INFO 137", "12:00:02 INFO 152"},
                                      {"epoch,loss,time\n1,0.5,3.2", "epoch,loss,time\n1,0.6,3.2"},
                                      {"100%|##| 2/2 [00:01<00:00, 2it/s, reward=3]",
                                       "100%|##| 2/2 [00:01<00:00, 2it/s, reward=4]"},
                                      {"cat\ndog", "dog\ncat"},
                                      {"acc 1", "acc 1\nstopping early"}}) {
        EXPECT_TRUE(compared(a, b).differs) << a;
    }
}

TEST(PrintedText, TheFirstLinesThatDifferAreQuoted) {
    const OutputPlace place = compared("a 1s\nb 0.5\nc 1", "a 2s\nb 0.75\nc 2").first;
    EXPECT_THAT((std::array{place.where, place.a, place.b}),
                testing::ElementsAre("line 2", "b 0.5", "b 0.75"));
}

TEST(PrintedText, SeveralProcessesMayPrintInAnyOrder) {
    EXPECT_FALSE(compared("0: a\n1: b", "1: b\n0: a", {.needs_the_same_order = false}).differs);
}

TEST(PrintedText, TwoVersionsDifferOnlyByNumbersInMatchingLines) {
    const TextRules rules{.needs_the_same_lines = false, .allows_other_precision = true};
    EXPECT_FALSE(
        compared("step 2 acc 0.5\nstep 4 acc 0.7", "compiling\nstep 3 acc 0.6", rules).differs);
    EXPECT_FALSE(compared("acc 0.12", "acc 0.1234", rules).differs);
    const OutputComparison result = compared("x 1.00\ny 10.00", "fused\nx 1.02\ny 20.01", rules);
    EXPECT_EQ(result.largest_gap.value_or(OutputGap()).place.a, "y 10.00");
    EXPECT_NEAR(result.largest_gap.value_or(OutputGap()).distance, 0.5, 1e-3);
}

TEST(SavedValue, IsExcusedOnlyIfItSaysWhereOrWhenItWasWritten) {
    Circumstances files;
    files.add_names("/relu/version_3", "/gelu/version_4");
    using Case = std::array<const char*, 3>;
    for (const auto& [key, a, b] : std::initializer_list<Case>{
             {"args.output_dir", "/a/b", "/c/d"},
             {"anywhere", "logs/version_3/last.pt", "logs/version_4/last.pt"},
             {"date", "2020-01-01", "2021-01-01"},
             {"note", "made 2020-01-01 10:00:03", "made 2021-01-01 11:00:07"},
             {"time", "1600000000", "1600000100"},
             {"log.3.train_runtime", "1.5", "2"},
             {"epoch_time", "12.34567", "12.98765"}}) {
        EXPECT_TRUE(files.explain(key, a, b)) << key;
    }
    for (const auto& [key, a, b] :
         std::initializer_list<Case>{{"arch", "ViT-B/16", "ViT-L/14"},
                                     {"data_dir", "/data/cifar10", "/data/cifar100"},
                                     {"cutoff_date", "2020-01-01", "2021-01-01"},
                                     {"integration_time", "1", "5"},
                                     {"max_time", "30.5", "60.5"},
                                     {"timeout", "30s", "60s"},
                                     {"best_arch", "ViT-B/16", "ViT-L/14"},
                                     {"saved_loss", "0.123456", "0.123457"},
                                     {"activation", "relu", "gelu"},
                                     {"layers", "3", "4"}}) {
        EXPECT_FALSE(files.explain(key, a, b)) << key;
    }
}

}  // namespace
}  // namespace twinrun::test

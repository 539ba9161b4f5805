#include <cmath>

#include "core/base/text.h"
#include "tests/logs/log_fixture.h"

namespace twinrun::test {
namespace {

using testing::HasSubstr;
using Console = LogFixture;

TEST_F(Console, ReadsPairsAndPassesOverTimestamps) {
    const RunOverview run = read(
        "2026-01-05 08:00:00,137 - INFO - step 10  eta: 0:36:54  lr=1.000e-03  loss: 2.3100\n"
        "Jan 05 08:00:01 [train.py:41] step 20  eta: 0:36:51  lr=1.000e-03  loss: 2.2104\n"
        "I0105 08:00:02.123456 4242 train.py:41] step 30  lr=1.000e-03  loss: 2.1000\n");
    EXPECT_EQ(run.info.kind, RunKind::log);
    EXPECT_EQ(run.info.settings,
              (std::vector<Setting>{{"file", "train.log"}, {"format", "console text"}}));
    EXPECT_EQ(run.steps, 3);
    EXPECT_EQ(run.end.message, "");
    EXPECT_EQ(run.losses.size(), 2);
    EXPECT_EQ(
        series_of(run, "loss"),
        (ScalarSeries{
            "loss", {2.31, 2.2104, 2.1}, {10, 20, 30}, {DType::float64, Rounding::decimals, 4}}));
    EXPECT_EQ(series_of(run, "lr").precision, (Precision{DType::float64, Rounding::digits, 4}));
}

TEST_F(Console, CountsStepsAndKeepsAnIndexWithTheLossBelowIt) {
    const RunOverview run = read("Index 7\n\t0.9\t0.3\nIndex 2\n\t0.8\t0.2\nIndex 5\n\t0.7\t0.1\n");
    EXPECT_THAT(run.end.message, HasSubstr("counted from 0"));
    EXPECT_EQ(series_of(run, "Index").steps, (Steps{0, 1, 2}));
    EXPECT_EQ(series_of(run, "column 2").values, (Values{0.3, 0.2, 0.1}));
}

TEST_F(Console, ReadsDictsAndTensorsWithoutTheirDevices) {
    const RunOverview run = read(
        "{'loss': tensor(0.6931, device='cuda:0', grad_fn=<AddBackward0>), 'acc': "
        "np.float32(0.5)}\n"
        "{'loss': tensor(nan, device='cuda:1', grad_fn=<AddBackward0>), 'acc': -inf}\n");
    EXPECT_EQ(run.losses.size(), 2);
    EXPECT_THAT(series_of(run, "loss").values, testing::ElementsAre(0.6931, testing::IsNan()));
    EXPECT_EQ(series_of(run, "acc").values, (Values{0.5, -INFINITY}));
}

TEST_F(Console, FlattensACounterThatStartsAgainInEachEpoch) {
    for (const char* text :
         {"Epoch(train) [1][ 50/80] loss: 0.9\nEpoch(train) [1][80/80] loss: 0.8\n"
          "Epoch(val) [1][9/9] acc: 0.5\nEpoch(train) [2][ 50/80] loss: 0.7\n",
          "[1,   50] loss: 0.9\n[1,   80] loss: 0.8\n[2,   50] loss: 0.7\n",
          "Epoch 0\nstep 50 loss 0.9\nstep 80 loss 0.8\nEpoch 1\nstep 50 loss 0.7\n"}) {
        const RunOverview run = read(text);
        EXPECT_EQ(series_of(run, "loss").steps, (Steps{50, 80, 130})) << text;
        EXPECT_THAT(run.end.message, HasSubstr("each earlier epoch adds 80"));
    }
}

TEST_F(Console, KeepsEvaluationApartFromTraining) {
    const RunOverview run = read(
        "step 0: val loss 2.5, acc 0.1\niter 0: loss 2.4, acc 0.2\niter 1: loss 2.3, acc 0.3\n"
        "iter 2: loss 2.2, acc 0.4\nstep 3: val loss 2.1, acc 0.5\niter 3: loss 2.0, acc 0.6\n"
        "iter 4: loss 1.9, acc 0.7\n");
    EXPECT_EQ(series_of(run, "acc").steps, (Steps{0, 1, 2, 3, 4}));
    EXPECT_EQ(series_of(run, "val/acc").steps, (Steps{0, 3}));
}

TEST_F(Console, KeepsRanksApartInWhateverOrderTheyPrint) {
    const RunOverview run = read(
        "[rank0] step 1 loss 0.9\n[rank1] step 1 loss 0.5\n[rank1] step 2 loss 0.4\n[rank0] step 2 "
        "loss 0.8\n");
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.9, 0.8}));
    EXPECT_EQ(series_of(run, "rank 1/loss").values, (Values{0.5, 0.4}));
}

TEST_F(Console, LosesNoValueThatSharesItsStep) {
    const RunOverview run = read("step 1\nloss 0.9\nloss 0.8\nstep 2\nloss 0.7\nloss 0.6\n");
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.9, 0.7}));
    EXPECT_EQ(series_of(run, "loss#row2").values, (Values{0.8, 0.6}));
}

TEST_F(Console, NamesTimesAndRatesAfterTheirUnits) {
    const RunOverview run =
        read("step 1 loss 0.9 (0.25 s, 80.5 it/s)\nstep 2 loss 0.8 (0.26 s, 81.5 it/s)\n");
    EXPECT_EQ(series_of(run, "(s)").values, (Values{0.25, 0.26}));
    EXPECT_EQ(series_of(run, "(it/s)").values, (Values{80.5, 81.5}));
}

TEST_F(Console, MakesNoLabelOfTheSampleThatALineNames) {
    EXPECT_EQ(read("cat.jpg loss 0.9\nimg_00123 loss 0.8\n", "loss").values, (Values{0.9, 0.8}));
}

TEST_F(Console, TellsThousandsFromDecimalCommas) {
    const ScalarSeries loss = read("step 999 loss: 2,313\nstep 1,000 loss: 0,987\n", "loss");
    EXPECT_EQ(loss.steps, (Steps{999, 1000}));
    EXPECT_EQ(loss.values, (Values{2.313, 0.987}));
}

TEST_F(Console, TakesNamesFromALineAboveAlignedColumns) {
    const ScalarSeries loss = read(
        "step  train loss  left\n----\n   5     0.91  00:09\n  10     0.82  00:08\n", "train loss");
    EXPECT_EQ(loss.steps, (Steps{5, 10}));
    EXPECT_EQ(loss.values, (Values{0.91, 0.82}));
}

TEST_F(Console, NumbersABarAlikeHoweverOftenItsCountIsRedrawn) {
    for (const int interval : {1, 2, 4}) {
        std::string text = "\r  0%|   | 0/8 [00:00<?, ?it/s]";
        for (int step = 1, shown = 0; step <= 8; ++step) {
            const auto draw = [&] {
                text += "\r 50%|█▌ | " + std::to_string(shown) +
                        "/8 [00:01<00:02, 3.1it/s, loss=0." + std::to_string(step) + "]";
            };
            draw();
            if (step % interval == 0) {
                shown = step;
                draw();
            }
        }
        const ScalarSeries loss = read(text + "\n", "loss");
        EXPECT_EQ(loss.steps, (Steps{1, 2, 3, 4, 5, 6, 7, 8})) << interval;
        EXPECT_EQ(loss.values, (Values{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8})) << interval;
    }
}

TEST_F(Console, ReadsKerasEpochsAsTheirSteps) {
    const RunOverview run = read(
        "Epoch 1/2\n40/40 [=====] - 3s 6ms/step - loss: 0.9 - val_loss: 0.8\n"
        "Epoch 2/2\n40/40 ━━━━━ 2s 990us/step - loss: 0.7 - val_loss: 0.6\n");
    EXPECT_EQ(series_of(run, "loss").steps, (Steps{40, 80}));
    EXPECT_EQ(series_of(run, "val_loss").values, (Values{0.8, 0.6}));
}

TEST_F(Console, PrefersPrintedLinesToTheBarBesideThem) {
    const RunOverview run = read(
        "\r10%|# | 1/10 [00:01<00:09, 1it/s, loss=0.9]step 1 loss 0.9123\n"
        "\r10%|# | 1/10 [00:01<00:09, 1it/s, loss=0.8]step 2 loss 0.8123\n");
    EXPECT_EQ(series_of(run, "loss").values, (Values{0.9123, 0.8123}));
    EXPECT_THAT(run.end.message, HasSubstr("progress bars were not compared"));
}

TEST_F(Console, FindsBothRunsInAPaste) {
    for (const char* text :
         {"I use 2 GPUs.\nRun 1:\nloss 0.91\nloss 0.82\nRun 2:\nloss 0.91\nloss 0.83\nWhy?\n",
          "loss 0.91\nloss 0.82\nThe second run gives\nloss 0.91\nloss 0.83\n",
          "```\nloss 0.91\nloss 0.82\n```\nbut then\n```\nloss 0.91\nloss 0.83\n```\n",
          "step 1 loss 0.91\nstep 2 loss 0.82\nstep 1 loss 0.91\nstep 2 loss 0.83\n"}) {
        const std::vector<RunOverview> runs = read_all(text);
        ASSERT_EQ(runs.size(), 2) << text;
        EXPECT_EQ(series_of(runs[0], "loss").values, (Values{0.91, 0.82}));
        EXPECT_EQ(series_of(runs[1], "loss").values, (Values{0.91, 0.83}));
        EXPECT_NE(setting_of(runs[0], "run"), setting_of(runs[1], "run"));
    }
}

TEST_F(Console, TakesAPrintedListAsTheLossOfEachStep) {
    const std::string start = "[0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, ";
    EXPECT_EQ(read("losses: " + start + "0.05]\n", "losses").steps.back(), 9);
    const std::vector<RunOverview> runs =
        read_all("Run 1: " + start + "0.05]\nRun 2: " + start + "0.06]\n");
    EXPECT_EQ(series_of(runs.at(0), "value").at(9), 0.05);
    EXPECT_EQ(series_of(runs.at(1), "value").at(9), 0.06);
}

TEST_F(Console, SkipsALastNumberThatIsCutOff) {
    const RunOverview run = read("loss 0.9100\nloss 0.8123\nloss 0.7123\nloss 0.61");
    EXPECT_EQ(run.steps, 3);
    EXPECT_THAT(run.end.message, HasSubstr("line 4, looks cut off"));
}

TEST_F(Console, SaysWhichNumbersItDidNotCompare) {
    const RunOverview run =
        read("seed: 42\nstep 1 loss 0.9\nstep 2 loss 0.8\nhash 3fa9\nacc0.75\n");
    EXPECT_THAT(run.end.message, HasSubstr("no step were not compared (line 1)"));
    EXPECT_THAT(run.end.message,
                HasSubstr("not understood were not compared (2 lines, from line 4 on)"));
}

TEST_F(Console, KeepsABarsLossUnlessTheLinesHaveOne) {
    const auto bar = [](const std::string& count, const std::string& loss) {
        return "50%|#| " + count + "/4 [00:01<00:01, 2.0it/s, loss=" + loss + "]\n";
    };
    EXPECT_EQ(first_difference(bar("1", "0.91") + bar("2", "0.8@") + "step 2 val_loss 0.71\n" +
                               bar("3", "0.61") + "Test: step 3 loss 0.51\n"),
              2);
    EXPECT_EQ(first_difference(bar("3", "0.91") + bar("4", "0.8@") + "loss 0.85\n"), 4);
}

TEST_F(Console, ComparesHashesFilesDenominatorsAndSingleResults) {
    const std::string start = "step 0 loss 0.91\nstep 1 loss 0.81";
    for (const char* rest :
         {" file /data/img_00@.jpg", " hash: ab3@7fe", " md5=12e45@", " correct 50/10@",
          " http://a.org/b,acc=0.@", " norm.h: 0.@", "\nTest accuracy 0.9@"}) {
        EXPECT_EQ(first_difference(start + rest + "\n"), 1) << rest;
    }
    EXPECT_EQ(first_difference("Initial loss: 2.3@\n" + start + "\n"), 0);
    EXPECT_EQ(first_difference("loss: 2.3@\n" + start + "\n"), 0);
    EXPECT_THAT(read(start + " on scan_0012\n").end.message, HasSubstr("not compared (line 2)"));
}

TEST_F(Console, ComparesNoAddressesSourceLinesOrDurations) {
    for (const char* line : {"[W socket.cpp:70@] connecting to localhost:2950@",
                             "at 10.0.0.1:2950@", "tcp://node:2950@", "Training finished in: 12.@",
                             "batch_cost: 0.@, reader_cost: 0.@", "Saved file out_00@.png"}) {
        EXPECT_EQ(
            first_difference(std::string("step 0 loss 0.91\nstep 1 loss 0.81\n") + line + "\n"),
            std::nullopt)
            << line;
    }
}

constexpr const char* source = R"py(import torch
COEFFICIENTS = [
    (8.15, -22.48),
    (4.04, -2.80),
]
def train(model):
    """
    Reaches a loss of 3.28 on the second run.
    """
    loss = 0.5 * criterion(out_for_loss.view(-1), y)
    return 0.1 if step < 100 else 1.0
train_loss = 0.0
for step in range(10):
    if step == 10:
        val_loss = 0.0
====
)py";

constexpr const char* gpu_table = R"(| NVIDIA-SMI 570.124.06   CUDA Version: 12.8 |
+--------------------------------------------+
|   0  GPU   On  |   00000000:6A:00.0    Off |
| N/A   3@C    P0    14@W /  700W |       @% |
|   0   N/A  N/A    400@    C   python 15MiB |
|   1   N/A  N/A    401@    C   python 15MiB |
)";

TEST_F(Console, ReadsNoSourceCodeAndNoTableOfGpus) {
    const std::string preamble = std::string(source) + gpu_table;
    for (const auto& [body, step] :
         {std::pair("step:0/20 val_loss:2.31\nstep:10/20 val_loss:2.2@\n", 10),
          {"loss 2.31\nloss 2.2@\n", 1},
          {"  2.31\n  2.2@\n", 1}}) {
        EXPECT_EQ(first_difference(preamble + body + gpu_table), step) << body;
        EXPECT_EQ(first_difference(std::string("import torch\n") + body), step) << body;
    }
    EXPECT_EQ(read("import torch\nloss = 0.9\nloss = 0.8\n", "loss").values, (Values{0.9, 0.8}));
    EXPECT_THAT(read(preamble + "loss 0.9\n").end.message,
                HasSubstr("nvidia-smi were not compared (21 lines, from line 1 on)"));
    const std::string times = preamble + "step:1/2 train_time:5ms\nstep:2/2 train_time:9ms\n";
    EXPECT_EQ(compare(times, times).verdict, Verdict::inconclusive);
}

TEST_F(Console, TakesNeitherTheLossNorTheStepsFromAPreamble) {
    const std::string preamble =
        "z_loss: 0.01\nstep = 7\nloss.view(-1)\nstep = 8\nloss.view(-1)\nworker: 40@\n"
        "| 0 N/A 400@ C python |\n| 1 N/A 401@ C python |\n";
    const std::string losses =
        "step 0 val_loss 2.31\nstep 5 val_loss 2.25\nstep 10 val_loss 2.12\n";
    EXPECT_EQ(first_difference(preamble + losses), std::nullopt);
    EXPECT_EQ(first_difference(losses + "| 0 N/A 400@ C python |\n| 1 N/A 401@ C python |\n"),
              std::nullopt);
    EXPECT_EQ(compare(preamble + losses, preamble + losses).logs()->series.at(0).name_a,
              "val_loss");
    const std::string times = preamble + "step 0 time 0.5\nstep 5 time 0.6\n";
    EXPECT_EQ(compare(times, times).verdict, Verdict::inconclusive);
    EXPECT_EQ(
        first_difference("step 1 gain 0.5\nstep 2 gain 0.4@\nstep 1 loss 0.9\nstep 2 loss 0.8\n"),
        2);
}

TEST_F(Console, GivesTimersTheUnitOfTheirHeading) {
    const std::string first = " iteration 1/ 2 | lm loss: 2.3E+00 |\n";
    for (const char* timers :
         {"time (ms) | forward-compute: 5@.1 | compute-loss: 4.@\n",
          "[Rank 0] rank=0 time (ms) | fwd: 5@.1 | step: 4.@\n",
          "(min, max) time across ranks (ms):\n    forward ....: (5@.1, 6@.1)\n    optimizer ..: "
          "(4.@, 5.@)\n",
          "times across ranks (ms):\n  forward:\n     rank  0: 5@.1\n     rank  1: 6@.1\n"}) {
        const std::string start = first + timers;
        EXPECT_EQ(first_difference(start + " iteration 2/ 2 | lm loss: 2.2E+00 |\n" + timers),
                  std::nullopt)
            << timers;
        EXPECT_EQ(first_difference(start + " iteration 2/ 2 | lm loss: 2.@E+00 |\n"), 2) << timers;
        EXPECT_EQ(first_difference(start + " grad norm: 0.@\n"), 1) << timers;
    }
    EXPECT_EQ(read(first + "time (ms) | forward: 5.5\n", "forward (ms)").values, Values{5.5});
    EXPECT_EQ(first_difference(first + "time (s): 0:01:10 | acc: 0.@\n"), 1);
}

TEST_F(Console, ReadsTheNameOfARateAfterItsNumber) {
    for (const char* rest :
         {" | 25.5 ms | 4@.2% bf16 MFU | 20967@ tok/s\n", " (4@.2 % MFU)\n", " | 31@.5 TFLOPS\n"}) {
        EXPECT_EQ(
            first_difference(std::string("step 1 loss 0.9") + rest + "step 2 loss 0.8" + rest),
            std::nullopt)
            << rest;
    }
    EXPECT_EQ(first_difference("step 1 loss 0.9 0.5 mfu -100.0%\nstep 2 loss 0.8 0.@ mfu 40.1%\n"),
              2);
}

TEST_F(Console, KeepsTheProcessesOfALauncherApart) {
    struct Prefixes {
        std::string first, second, name;
    };
    for (const auto& [first, second, name] : {Prefixes{" 0: ", "12: ", "rank 12/"},
                                              {"[default0]:", "[default1]:", "rank 1/"},
                                              {"[rank0]:[rank0]: ", "[rank1]:[rank1]: ", "rank 1/"},
                                              {"0: [trainer0]:", "1: [trainer0]:", "rank 1.0/"}}) {
        // The second process starts late, and overtakes the first between two of its lines.
        const std::string lines =
            "Astep 0\nAloss 0.9\nAstep 1\nBstep 0\nAloss 0.8\nBloss 0.5\nBstep 1\nBloss 0.4\nAstep "
            "2\nBstep 2\nBloss 0.3\nBstep 3\nAloss 0.7\n";
        const RunOverview run = read(join(split(join(split(lines, 'A'), first), 'B'), second));
        EXPECT_EQ(series_of(run, "loss").steps, (Steps{0, 1, 2})) << first;
        EXPECT_EQ(series_of(run, "loss").values, (Values{0.9, 0.8, 0.7})) << first;
        EXPECT_EQ(series_of(run, name + "loss").steps, (Steps{0, 1, 2})) << first;
    }
    EXPECT_EQ(read("1: 0.5\n1: 0.4\n0: 0.9\n1: 0.3\n0: 0.8\n", "rank 1/column 1").steps,
              (Steps{0, 1, 2}));
    EXPECT_EQ(
        read("0: seed: 1\n7: step 1 loss 0.9\n7: seed: 2\n7: step 2 loss 0.8\n", "loss").steps,
        (Steps{1, 2}));
    EXPECT_EQ(
        read("step 1 [gpu0] loss 0.9 [gpu1] loss 0.5\nstep 2 [gpu0] loss 0.8 [gpu1] loss 0.4\n",
             "rank 1/loss")
            .at(2),
        0.4);
}

TEST_F(Console, TakesNoStepForARank) {
    EXPECT_EQ(read("5: loss 0.9\n10: loss 0.8\n15: loss 0.7\n", "loss").steps, (Steps{5, 10, 15}));
    const std::string epoch = "0: loss 0.9\n1: loss 0.8\n2: loss 0.7\n";
    EXPECT_EQ(
        read("Epoch 0\n" + epoch + "Epoch 1\n" + epoch + "Epoch 2\n" + epoch, "loss").steps.back(),
        8);
    EXPECT_EQ(read_all(epoch + epoch).size(), 2);
    EXPECT_EQ(read("[step1]: loss 0.9\n[step2]: loss 0.8\n", "loss").values, (Values{0.9, 0.8}));
}

TEST_F(Console, TellsANanFromTheWord) {
    EXPECT_TRUE(std::isnan(read("0 0.9 loss\n1 0.8 loss\n2 nan loss\n", "column 2").values.back()));
    EXPECT_TRUE(std::isnan(read("loss 0.9\nloss 0.8\nloss None\n", "loss").values.back()));
    EXPECT_EQ(read("loss: 0.9 | number of nan iterations: 0\n", "number of nan iterations").values,
              Values{0});
}

TEST_F(Console, RefusesWhatIsAmbiguousOrHasNoNumbers) {
    expect_refusal("", "train.log has no numbers");
    expect_refusal("It fails on 2 GPUs.\n", "train.log has no numbers");
    expect_refusal("Run 1\nloss 0.9\nRun 2\nloss 0.8\nRun 3\nloss 0.7\n", "line 6: a third run");
    const std::string pass = "step 1 loss 0.9\nstep 2 loss 0.8\n";
    expect_refusal(pass + pass + pass, "line 5: the steps start from the beginning");
    expect_refusal("\x1f\x8b\x08", "gunzip");
    expect_refusal(
        "\x7f"
        "ELF\x02\x01\x01\x03",
        "neither text nor");
}

TEST_F(Console, RefusesAFileBeyondTheLimitWithoutReadingIt) {
    const std::filesystem::path path = write("sparse.log", "");
    std::filesystem::resize_file(path, std::uintmax_t{3} << 30);
    EXPECT_THAT([&] { read_logs(path); }, fails_with("larger than the 2 GiB"));
}

}  // namespace
}  // namespace twinrun::test

#include "core/logs/compare/log_comparison.h"

#include <cmath>

#include "core/report/answer.h"
#include "core/report/wording/diagnosis.h"
#include "core/report/wording/phrases.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr Precision float32{DType::float32};
constexpr Precision whole{DType::int64};
constexpr Precision four_decimals{DType::float64, Rounding::decimals, 4};

ScalarSeries series(std::string name, std::vector<double> values, Precision precision = float32,
                    StepIndex first = 0, StepIndex stride = 1) {
    ScalarSeries result{std::move(name), std::move(values), {}, precision};
    for (StepIndex index = 0; index < std::ssize(result.values); ++index) {
        result.steps.push_back(first + index * stride);
    }
    return result;
}

RunOverview log_of(std::vector<ScalarSeries> all) {
    return {.info = {.kind = RunKind::log}, .losses = std::move(all)};
}

Report compare(std::vector<ScalarSeries> in_a, std::vector<ScalarSeries> in_b,
               const std::vector<std::string>& chosen = {}) {
    RunOverview a = log_of(std::move(in_a));
    RunOverview b = log_of(std::move(in_b));
    return compare_logs(a, b, chosen).report;
}

TEST(LogComparison, CountsUlpsAndClearsTheDataOrderIfIndicesAgree) {
    const float next = std::nextafter(std::nextafter(0.8F, 1.0F), 1.0F);
    const ScalarSeries index = series("index", {7, 2, 5}, whole);
    RunOverview a = log_of({index, series("column 1", {0.9F, 0.8F, 0.5})});
    RunOverview b = log_of({index, series("column 1", {0.9F, next, 0.25})});
    const auto [report, growth] = compare_logs(a, b, {});
    EXPECT_EQ(a.losses.front().name, "column 1");
    EXPECT_EQ(report.verdict, Verdict::diverged);
    EXPECT_EQ(report.steps_compared, 3);
    EXPECT_EQ(report.first_loss_difference, (LossDifference{1, next - 0.8F, 2}));
    EXPECT_EQ(present(report.largest_loss_difference).step, 2);
    ASSERT_EQ(report.origins.size(), 1);
    EXPECT_EQ(diagnose(report.origins[0]).clause, "loss differs by 2 ULP");
    EXPECT_THAT(diagnose(report.origins[0]).advice,
                HasSubstr("data order is fine and step 0's backward"));
    EXPECT_THAT(diagnose(report.origins[0]).advice, HasSubstr("twinrun run"));
    EXPECT_EQ(growth.at(0).loss, Distance{Measure::equal});
    EXPECT_EQ(growth.at(2).loss, (Distance{Measure::exact, 0.25, 0.5}));
}

TEST(LogComparison, BlamesTheDataIfIndicesDifferFirst) {
    const Report report =
        compare({series("loss", {0.9F, 0.8F}), series("sample_idx", {1, 2}, whole)},
                {series("loss", {0.9F, 0.7F}), series("sample_idx", {1, 3}, whole)});
    EXPECT_EQ(report.origins.at(0).cause, Cause::data);
    EXPECT_EQ(diagnose(report.origins.at(0)).clause, "sample_idx is 2 in run A and 3 in run B");
}

TEST(LogComparison, SaysBetweenWhichLoggedStepsTheRunsPart) {
    const Report report = compare({series("loss", {0.9F, 0.8F, 0.7F}, float32, 49, 50)},
                                  {series("loss", {0.9F, 0.8F, 0.6F, 0.5F}, float32, 49, 50)});
    EXPECT_EQ(report.logs()->last_equal_step, 99);
    EXPECT_THAT(diagnose(report.origins.at(0)).advice, HasSubstr("somewhere in steps 100 to 149"));
    EXPECT_THAT(not_observed(report), Contains(HasSubstr("Run B has the loss at 1 step that")));
}

TEST(LogComparison, LeavesOutWhatEqualRunsDifferIn) {
    const std::vector<std::pair<std::string, std::string>> reasons{
        {"data_time", "a time"},
        {"train_runtime", "a time"},
        {"step (ms)", "a time"},
        {"loss_time", "a time"},
        {"(it/s)", "a rate"},
        {"eval_samples_per_second", "a rate"},
        {"ETA", "an estimate of the time left"},
        {"maxMem", "memory in use"},
        {"v_num", "an identifier"},
        {"time_loss", ""},
        {"batch_cost", "a time"},
        {"reward_time", "a time"},
        {"timing_s/reward", "a time"},
        {"ms_ssim", ""},
        {"ts_acc", ""},
        {"process_reward", ""},
        {"rmse_speed", ""},
        {"grad_norm", ""},
        {"acc_s", ""},
        {"bbox/AP-date", ""},
        {"segm/AP-timer", ""},
        {"bbox/AP-lap time", ""},
        {"AP50-memory", ""},
        {"sem_seg/IoU-wall", ""},
        {"sem_seg/ACC-time", ""},
        {"f1/duration", ""},
        {"eval_f1_TIME", ""},
        {"eval_f1_time", "a time"},
        {"timing/IoU", "a time"},
        {"io_time", "a time"},
        {"reward/time", "a time"},
        {"bf16MFU", "a rate"},
        {"GFLOPs", "a rate"}};
    const ScalarSeries loss = series("loss", {0.9F});
    for (const auto& [name, reason] : reasons) {
        const Report report = compare({series(name, {1.5}), loss}, {series(name, {2.5}), loss});
        const auto left_out = report.logs()->series.at(1).left_out;
        EXPECT_EQ(left_out ? name_of(*left_out) : "", reason) << name;
        EXPECT_EQ(report.verdict, reason.empty() ? Verdict::diverged : Verdict::identical) << name;
    }
}

TEST(LogComparison, BlamesTheStateOnlyForALearningRate) {
    const auto cause_for = [](const std::string& name) {
        return compare({series(name, {0.5, 0.25})}, {series(name, {0.5, 0.75})})
            .origins.at(0)
            .cause;
    };
    for (const char* name : {"lr", "lr-Adam/pg1", "train/learning_rate", "LearningRate"}) {
        EXPECT_EQ(cause_for(name), Cause::state) << name;
    }
    for (const char* name : {"metric_learning_loss", "learning_progress", "lr_loss", "psnr_lr"}) {
        EXPECT_EQ(cause_for(name), Cause::unknown) << name;
    }
}

TEST(LogComparison, TheHeadlineIsAboutTheLoss) {
    const auto headline_of = [](std::vector<ScalarSeries> in_a, std::vector<ScalarSeries> in_b) {
        return answer_for({.runs = {log_of({}), log_of({})},
                           .report = compare(std::move(in_a), std::move(in_b))})
            .headline;
    };
    const ScalarSeries loss = series("loss", {0.9, 0.8}, four_decimals);
    const ScalarSeries accuracy = series("acc", {0.5, 0.6}, four_decimals);
    const ScalarSeries other = series("acc", {0.5, 0.7}, four_decimals);
    EXPECT_EQ(headline_of({loss, accuracy}, {loss, other}),
              "The loss is equal to the 4 decimals printed for 2 logged steps, but at step 1, acc "
              "differs by 0.1.");
    EXPECT_EQ(headline_of({loss, accuracy}, {other}),
              "The runs have no loss in common, but at step 1, acc differs by 0.1.");
    EXPECT_EQ(headline_of({loss, accuracy}, {accuracy}),
              "No verdict: the runs have no loss in common.");
    EXPECT_EQ(headline_of({accuracy}, {loss, accuracy}),
              "No verdict: the runs have no loss in common.");
    EXPECT_EQ(headline_of({accuracy}, {accuracy}), "No verdict: the logs have no loss.");
}

TEST(LogComparison, PrefersALossThatRecursWithTheSteps) {
    const std::vector all{series("hparams/loss", {0.5}, float32, 1), series("mse", {0.75, 0.5})};
    EXPECT_EQ(compare(all, all).logs()->series.front().name_a, "mse");
}

TEST(LogComparison, PairsNamesAcrossFormatsAndPicksTheTrainingLoss) {
    const Report report =
        compare({series("eval_loss", {0.5, 0.25}), series("learning_rate", {0.5}),
                 series("train_loss", {2}), series("loss", {3, 2, 1})},
                {series("LR", {0.5}), series("Val/Loss", {0.5, 0.25}), series("Cost", {3, 2, 1})});
    std::vector<std::string> pairs;
    for (const SeriesComparison& entry : report.logs()->series) {
        pairs.push_back(entry.name_a + "=" + entry.name_b);
    }
    EXPECT_THAT(pairs, testing::ElementsAre("loss=Cost", "eval_loss=Val/Loss", "learning_rate=LR",
                                            "train_loss="));
    EXPECT_EQ(report.verdict, Verdict::identical);
}

TEST(LogComparison, ComparesExactlyTheChosenSeries) {
    const std::vector a{series("loss", {0.9F}), series("time", {1.5})};
    const std::vector b{series("loss", {0.8F}), series("secs", {1.5})};
    const Report report = compare(a, b, {"time=secs"});
    EXPECT_EQ(report.verdict, Verdict::identical);
    EXPECT_EQ(report.logs()->series.at(1).left_out, LeftOut::not_chosen);
    EXPECT_THAT([&] { compare(a, b, {"time"}); },
                fails_with("Run B has no series named time: give --series one of loss, secs"));
}

TEST(LogComparison, ComparesWhatWasSetAsideFromAChosenSeries) {
    const Report report = compare({series("x", {0.5}), series("x#repeat", {0.25})},
                                  {series("y", {0.5}), series("y#repeat", {0.75})}, {"x=y"});
    EXPECT_EQ(report.verdict, Verdict::diverged);
}

TEST(LogComparison, TakesABatchCostAsTheLossIfThereIsNoOther) {
    const ScalarSeries accuracy = series("acc", {0.5});
    EXPECT_EQ(
        compare({accuracy, series("batch_cost", {0.25})}, {accuracy, series("batch_cost", {0.75})})
            .verdict,
        Verdict::diverged);
}

TEST(LogComparison, ComparesAtTheCoarserPrecision) {
    const ScalarSeries printed = series("loss", {0.1235, 0.5}, four_decimals);
    const Report equal = compare({printed}, {series("loss", {0.123456F, 0.50004F})});
    EXPECT_EQ(equal.verdict, Verdict::identical);
    EXPECT_EQ(how_closely(equal), "to the 4 decimals printed");
    const Report apart = compare({printed}, {series("loss", {0.123456F, 0.50006F})});
    EXPECT_EQ(present(apart.first_loss_difference).step, 1);
    EXPECT_EQ(present(apart.first_loss_difference).ulps, std::nullopt);
    EXPECT_EQ(compare({printed}, {series("loss", {0.1234, 0.5}, four_decimals)}).verdict,
              Verdict::diverged);
    EXPECT_EQ(compare({series("loss", {1.0 / 3}, {})}, {series("loss", {1.0F / 3})}).verdict,
              Verdict::identical);
}

TEST(LogComparison, TakesTwoNansAsEqualAndOneAsInfinitelyFar) {
    const Report report = compare({series("loss", {NAN, NAN})}, {series("loss", {NAN, 0.5})});
    EXPECT_EQ(report.first_loss_difference, (LossDifference{1, INFINITY}));
}

TEST(LogComparison, IsInconclusiveUnlessItSawTheLoss) {
    const ScalarSeries rate = series("lr", {0.5, 0.25});
    const ScalarSeries loss = series("loss", {0.9F, 0.8F});
    EXPECT_EQ(compare({rate, loss}, {rate, series("loss", {0.7F}, float32, 10)}).verdict,
              Verdict::inconclusive);
    EXPECT_EQ(compare({rate, loss}, {rate}).verdict, Verdict::inconclusive);
    EXPECT_EQ(compare({series("acc", {0.5})}, {series("reward", {0.5})}).verdict,
              Verdict::inconclusive);
    EXPECT_EQ(compare({}, {}).verdict, Verdict::inconclusive);
}

TEST(LogComparison, AlignsRunsThatNumberTheSameStepsDifferently) {
    const std::vector<double> values{0.9F, 0.8F, 0.7F};
    const Report counted =
        compare({series("loss", values)}, {series("loss", {0.9F, 0.8F, 0.6F}, float32, 10, 10)});
    EXPECT_EQ(present(counted.first_loss_difference).step, 30);

    RunOverview recording{.losses = {{"criterion", values, {}, float32}}};
    RunOverview log = log_of({series("train/loss", values, float32, 1)});
    log.end.message = "The last record is cut off.";
    const Report report = compare_logs(recording, log, {}).report;
    EXPECT_EQ(report.verdict, Verdict::identical);
    EXPECT_EQ(report.step_offset, -1);
    EXPECT_THAT(not_observed(report), Contains("Run B: The last record is cut off."));
}

TEST(LogComparison, CannotTellARecordingsMissingLossFromANan) {
    RunOverview recording{.losses = {{"loss", {0.9F, NAN}, {}, float32}}};
    RunOverview log = log_of({series("loss", {0.9F, 0.8F})});
    const Report report = compare_logs(recording, log, {}).report;
    EXPECT_EQ(report.verdict, Verdict::inconclusive);
    EXPECT_EQ(report.steps_compared, 1);
}

}  // namespace
}  // namespace twinrun::test

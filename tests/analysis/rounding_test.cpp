#include <gmock/gmock.h>

#include <limits>

#include "core/analysis/rounding/judge.h"
#include "core/trace/journal_reader.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

constexpr float an_ulp = 0x1p-22F;  // Of a number from 2 to 4.

/// How far the first layer's result is off in each step.
using Errors = std::vector<float>;

/// Two layers and a loss, all near 3. `prefix` goes before the layers' names.
FakeRun two_layers(const Errors& errors, const std::string& prefix = "") {
    FakeRun run;
    for (const float error : errors) {
        run.load("input", 3);
        run.op("aten::gelu", prefix + "first", {"input"}, error);
        run.layer(prefix + "first", Role::output);
        run.op("aten::add", prefix + "second", {prefix + "first"}, 0.25);
        run.layer(prefix + "second", Role::output);
        run.op("aten::mean", "loss", {prefix + "second"});
        run.layer("loss", Role::loss);
        run.end_step();
    }
    return run;
}

class Rounding : public testing::Test {
protected:
    /// Run A has no errors. Without a control, the floor is estimated.
    RoundingReport judge(const FakeRun& b, const std::optional<Errors>& of_control = {},
                         bool is_b_complete = true) {
        two_layers(Errors(b.steps.size())).write_journal(folder / "a");
        b.write_journal(folder / "b", is_b_complete);
        std::vector<Control> controls;
        if (of_control) {
            two_layers(*of_control).write_journal(folder / "control");
            JournalReader run(folder / "a");
            JournalReader control(folder / "control");
            controls.push_back(measure_control(Side::a, run, control));
        }
        JournalReader of_a(folder / "a");
        JournalReader of_b(folder / "b");
        return judge_rounding(of_a, of_b, controls).rounding;
    }

    ScratchFolder folder;
};

TEST_F(Rounding, AnUlpIsWithinAndTheReportSaysWhatWouldHaveShown) {
    const RoundingReport rounding = judge(two_layers({an_ulp, -an_ulp, an_ulp}));
    EXPECT_EQ(rounding.within, true);
    EXPECT_EQ(rounding.floor_from, FloorSource::estimate);
    EXPECT_EQ(rounding.steps_with_power, 3);
    EXPECT_THAT(rounding.resolution, testing::Optional(testing::Lt(1e-4)));
}

TEST_F(Rounding, ALateBugIsFoundAtItsStepAndOpUnderAnotherName) {
    const RoundingReport rounding = judge(two_layers({an_ulp, an_ulp, 0.003F, 0.003F}, "net."));
    EXPECT_EQ(rounding.within, false);
    const Finding beyond = rounding.first_beyond.value_or(Finding());
    EXPECT_EQ(beyond.step, 2);
    EXPECT_EQ(beyond.evidence.excess.layer, "first");
    EXPECT_EQ(beyond.op, "aten::gelu");
    EXPECT_NEAR(beyond.evidence.excess.distance, 1e-3, 1e-5);
    EXPECT_THAT(rounding.unpaired, testing::IsEmpty());
}

TEST_F(Rounding, TheControlDecidesWhetherOneDistanceIsABug) {
    EXPECT_EQ(judge(two_layers({0.001F}), Errors{an_ulp}).within, false);
    const RoundingReport rounding = judge(two_layers({0.001F}), Errors{-0.001F});
    EXPECT_EQ(rounding.within, true);
    EXPECT_EQ(rounding.floor_from, FloorSource::control_runs);
    EXPECT_THAT(rounding.resolution, testing::Optional(testing::Gt(0.001)));
}

TEST_F(Rounding, PowerEndsWhereTheControlHasDriftedAsFarAsABug) {
    const RoundingReport rounding =
        judge(two_layers({an_ulp, 0.001F, 0.5, 2}), Errors{an_ulp, 0.001F, 0.5, 0.5});
    EXPECT_EQ(rounding.within, true);
    EXPECT_EQ(rounding.steps_compared, 4);
    EXPECT_EQ(rounding.steps_with_power, 2);
}

TEST_F(Rounding, AControlThatIsFarOffAtOnceExcusesNothing) {
    const RoundingReport rounding = judge(two_layers({1}), Errors{1});
    EXPECT_NE(rounding.within, true);
    EXPECT_THAT(rounding.not_repeating, testing::ElementsAre(Side::a));
}

TEST_F(Rounding, ANanInOneRunIsNoRounding) {
    const RoundingReport rounding =
        judge(two_layers({an_ulp, std::numeric_limits<float>::quiet_NaN()}));
    EXPECT_EQ(rounding.first_beyond.value_or(Finding()).evidence.symptom, Symptom::not_finite);
}

TEST_F(Rounding, WhatWasNotReadIsNotWithin) {
    FakeRun unread = two_layers({an_ulp});
    for (LayerRecord& layer : std::span(unread.steps[0].layers).subspan(1)) {
        layer.operand.hash = Hash::unread;
    }
    const RoundingReport rounding = judge(unread);
    EXPECT_EQ(rounding.within, std::nullopt);
    EXPECT_EQ(rounding.undecided, Undecided::no_result_paired);
    EXPECT_EQ(rounding.losses_compared, 0);
}

TEST_F(Rounding, ARunThatWasCutOffIsNotWithin) {
    EXPECT_EQ(judge(two_layers({an_ulp}), {}, false).undecided, Undecided::incomplete_runs);
}

}  // namespace
}  // namespace twinrun::test

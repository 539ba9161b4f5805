#include "core/analysis/fix/fix_search.h"

#include <gmock/gmock.h>

namespace twinrun::test {
namespace {

using testing::ElementsAre;

Finding race_in(const std::string& op, const std::string& source = "train.py:1") {
    return {.op = op, .source = source, .cause = Cause::accumulation_order, .kernel_switch = op};
}

class FixSearch : public testing::Test {
protected:
    /// What is tried next, or nothing.
    std::string after(const std::vector<Finding>& origins) {
        return try_next_remedy(fix, origins, runs) > 0 ? fix.attempts.back().remedy.text() : "";
    }

    Fix fix;
    std::vector<RunOverview> runs{{.info = {.settings = {{"python", "3.11"}, {"threads", "4"}}}}};
    Finding order{.op = "aten::lift_fresh",
                  .cause = Cause::data,
                  .certainty = Certainty::tested,
                  .leads = {{.symptom = Symptom::set_order, .call = "set", .line = "train.py:3"}}};
};

TEST_F(FixSearch, SwitchesOnlyTheFirstOriginOfEachPair) {
    EXPECT_EQ(after({race_in("a"), race_in("b")}), "a=deterministic");
    EXPECT_EQ(after({race_in("b")}), "b=deterministic");
    EXPECT_EQ(fix.kernels(), "a=deterministic,b=deterministic");
}

TEST_F(FixSearch, WithdrawsWhatDidNotHelp) {
    EXPECT_EQ(after({order}), "PYTHONHASHSEED=0");
    EXPECT_EQ(try_next_remedy(fix, {order}, runs), 1U);
    EXPECT_THAT(fix.edits(), ElementsAre(Edit{EditKind::sort, "train.py:3", "set"}));
    EXPECT_THAT(fix.variables(), ElementsAre());
    EXPECT_EQ(try_next_remedy(fix, {order}, runs), 0U);
    EXPECT_THAT(fix.edits(), ElementsAre());
}

TEST_F(FixSearch, WithdrawsAKernelAfterWhichTheSameOpDiffersForAnotherReason) {
    after({race_in("a")});
    after({{.op = "a", .source = "train.py:1", .cause = Cause::unknown}});
    EXPECT_THAT(fix.ops(), ElementsAre());
}

TEST_F(FixSearch, KeepsAKernelThatHelpedInAnotherPlace) {
    after({race_in("a")});
    EXPECT_EQ(after({race_in("a", "train.py:2")}), "MKL_NUM_THREADS=1 OMP_NUM_THREADS=1");
    EXPECT_THAT(fix.ops(), ElementsAre("a"));
}

TEST_F(FixSearch, ARaceThatHidInOnePairStartsTheCountAgain) {
    fix.identical_pairs = 2;
    after({race_in("a")});
    EXPECT_EQ(fix.identical_pairs, 0);
}

TEST_F(FixSearch, GivesTwoMachinesPortableKernelsThenTheLesserVariablesAndThenWhatAnyCpuHas) {
    const auto machine = [](const std::string& instructions) {
        return RunOverview{.info = {.settings = {{"device", "cpu", true},
                                                 {"ATEN_CPU_CAPABILITY", instructions, true}}}};
    };
    runs = {machine("avx2"), machine("avx512")};
    const Finding origin{.op = "a", .cause = Cause::environment, .evidence = {.settings = {"cpu"}}};
    EXPECT_EQ(after({origin}), "portable");
    EXPECT_EQ(fix.kernels(), "portable");
    EXPECT_EQ(after({origin}), "ATEN_CPU_CAPABILITY=avx2");
    EXPECT_EQ(fix.kernels(), "");
    EXPECT_EQ(try_next_remedy(fix, {origin}, runs), 4U);
    EXPECT_EQ(fix.variables().at("MKL_CBWR"), "COMPATIBLE");
    EXPECT_TRUE(may_be_unneeded(fix, fix.attempts.size() - 1));
}

TEST_F(FixSearch, DoubtsOnlyWhatALaterRemedyMayHaveOvertaken) {
    after({race_in("a")});
    after({race_in("b")});
    EXPECT_FALSE(may_be_unneeded(fix, 0));
    after({order});
    EXPECT_TRUE(may_be_unneeded(fix, 0));
    EXPECT_FALSE(may_be_unneeded(fix, 2));
}

TEST_F(FixSearch, DoesNotSeedOverDropoutInEvaluation) {
    runs[0].info.settings = {{"threads", "1"}};
    const Evidence unseeded{.symptom = Symptom::never_seeded, .subject = "torch"};
    EXPECT_EQ(try_next_remedy(fix, {{.leads = {{Symptom::dropout_in_eval}, unseeded}}}, runs), 0U);
    EXPECT_EQ(try_next_remedy(fix, {{.leads = {unseeded}}}, runs), 1U);
}

TEST_F(FixSearch, TriesNothingThatTrialsHaveRuledOut) {
    const Finding unexplained{.cause = Cause::data, .inputs_are_ruled_out = true};
    EXPECT_EQ(after({unexplained}), "MKL_NUM_THREADS=1 OMP_NUM_THREADS=1");
    EXPECT_EQ(try_next_remedy(fix, {unexplained}, runs), 0U);
}

}  // namespace
}  // namespace twinrun::test

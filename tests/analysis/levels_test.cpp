#include "core/trace/levels.h"

#include <gtest/gtest.h>

#include "tests/support/compare_runs.h"

namespace twinrun::test {
namespace {

FakeRun at_level(FakeRun run, Level level, StepRange with_ops = {0, -1}) {
    for (Step& step : run.steps) {
        coarsen(step, with_ops.contains(step.index) ? Level::ops : level);
    }
    return run;
}

TEST(Levels, ADifferenceShowsAtItsStepAndGetsNoCauseThatWasNotSeen) {
    for (const Level level : {Level::state, Level::layers}) {
        const Report report = compare(at_level(trained(6), level), at_level(trained(6, 3), level));
        ASSERT_EQ(report.origins.size(), 1);
        const Finding& origin = report.origins.front();
        EXPECT_EQ(std::tuple(origin.step, origin.cause, origin.level, origin.op),
                  std::tuple(3, Cause::unknown, level, ""));
    }
}

TEST(Levels, OpsAroundTheDifferenceGiveTheOriginOfAFullRecording) {
    EXPECT_EQ(compare(at_level(trained(9), Level::state, {2, 4}),
                      at_level(trained(9, 3), Level::state, {2, 4}))
                  .origins,
              compare(trained(9), trained(9, 3)).origins);
}

TEST(Levels, StateThatDiffersOnceOpsBeginIsNotTakenForLostState) {
    const Report report = compare(at_level(trained(9), Level::state, {6, 7}),
                                  at_level(trained(9, 3), Level::state, {6, 7}));
    EXPECT_EQ(report.origins.front().step, 3);
    EXPECT_EQ(std::ranges::count(report.origins, Cause::state, &Finding::cause), 0);
}

TEST(Levels, GoingDownOneLevelAtATimeGivesTheSameSteps) {
    EXPECT_EQ(at_level(at_level(trained(3), Level::layers), Level::state).steps,
              at_level(trained(3), Level::state).steps);
}

TEST(Levels, TwoWeightsThatSwapTheirValuesAreNotEqual) {
    const auto with_weights = [](float first, float second) {
        FakeRun run = trained(1);
        for (const auto& [name, value] : {std::pair("first", first), {"second", second}}) {
            run.load(name, value);
            run.layer(name, Role::parameter);
        }
        run.end_step();
        return at_level(run, Level::state);
    };
    EXPECT_EQ(compare(with_weights(1, 2), with_weights(1, 2)).verdict, Verdict::identical);
    EXPECT_EQ(compare(with_weights(1, 2), with_weights(2, 1)).verdict, Verdict::diverged);
}

TEST(Levels, EmulationStaysLabelledWithoutItsOps) {
    const FakeRun run = at_level(trained(2, 9, KernelMode::shuffled), Level::state);
    EXPECT_TRUE(compare(run, run).emulated);
}

TEST(Levels, ARunAtLevelStateCanBeResumed) {
    ResumePoints points;
    for (const Step& step : at_level(trained(6), Level::state).steps) {
        points.add(step);
    }
    EXPECT_EQ(points.find(trained(6).steps[4]), 4);
}

}  // namespace
}  // namespace twinrun::test

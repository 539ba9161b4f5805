#include "core/trials/halving.h"

#include <gmock/gmock.h>

#include <set>

namespace twinrun::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Optional;

/// A program whose result says which of its causes have run A's value.
HalvingPlan plan_for(std::size_t suspects, const std::set<std::size_t>& causes, int& trials) {
    const auto result = [causes](std::size_t pinned) {
        return static_cast<Reading>(std::distance(causes.begin(), causes.lower_bound(pinned)));
    };
    return {.weights = std::vector(suspects, 1.0),
            .try_with =
                [result, &trials](std::size_t pinned) {
                    ++trials;
                    return result(pinned);
                },
            .with_none = result(0),
            .with_all = result(suspects),
            .all_was_repeated = true};
}

TEST(Halving, FindsAnyOneOfSixteenSuspectsInFiveTrials) {
    for (std::size_t cause = 0; cause < 16; ++cause) {
        int trials = 0;
        EXPECT_THAT(find_causes(plan_for(16, {cause}, trials)), Optional(ElementsAre(cause)));
        EXPECT_LE(trials, 5);
    }
}

TEST(Halving, TriesALikelySuspectAlone) {
    int trials = 0;
    HalvingPlan plan = plan_for(40, {0}, trials);
    plan.weights.front() = 100;
    EXPECT_THAT(find_causes(plan), Optional(ElementsAre(0)));
    EXPECT_EQ(trials, 2);
}

TEST(Halving, FindsSeveralCauses) {
    int trials = 0;
    EXPECT_THAT(find_causes(plan_for(8, {1, 6}, trials)), Optional(ElementsAre(1, 6)));
}

TEST(Halving, TwoSuspectsThatCancelAreNoCauses) {
    for (const auto& [readings, cause] :
         {std::pair(std::array<Reading, 4>{0, 1, 7, 1}, 0), {{0, 7, 0, 1}, 2}}) {
        for (const std::vector<double>& weights : {std::vector{9.0, 1.0, 1.0}, {1.0, 1.0, 9.0}}) {
            EXPECT_THAT(find_causes({.weights = weights,
                                     .try_with = [&](std::size_t k) { return readings.at(k); },
                                     .with_all = 1,
                                     .all_was_repeated = true}),
                        Optional(ElementsAre(cause)));
        }
    }
}

TEST(Halving, BlamesNothingIfTheDifferenceDoesNotComeBack) {
    int trials = 0;
    HalvingPlan plan = plan_for(3, {}, trials);
    plan.with_none = 77;
    EXPECT_THAT(find_causes(plan), Optional(IsEmpty()));
}

TEST(Halving, BlamesNothingIfEveryRunDiffers) {
    for (const std::size_t suspects : {1, 2, 9}) {
        Reading next = 2;
        EXPECT_EQ(find_causes({.weights = std::vector(suspects, 1.0),
                               .try_with = [&](std::size_t /*pinned*/) { return next++; },
                               .with_none = 0,
                               .none_was_tried = true,
                               .with_all = 1}),
                  std::nullopt);
    }
}

TEST(Halving, SpareTrialsExposeAResultThatAgreedByChance) {
    const std::array<Reading, 3> coin{0, 1, 1};
    std::size_t toss = 0;
    EXPECT_EQ(find_causes({.weights = {1},
                           .try_with = [&](std::size_t /*pinned*/) { return coin.at(toss++); },
                           .with_all = 1,
                           .all_was_repeated = true,
                           .trials_to_spend = 3}),
              std::nullopt);
}

}  // namespace
}  // namespace twinrun::test

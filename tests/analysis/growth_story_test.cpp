#include "core/analysis/distances/growth_story.h"

#include <cmath>

#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;

GrowthStory story_of(int steps, const std::function<double(int)>& distance) {
    std::vector<Gap> gaps(steps);
    for (int step = 0; step < steps; ++step) {
        gaps[step] = {step, distance(step)};
    }
    return tell_growth(gaps);
}

TEST(GrowthStory, NamesTheFirstStepPastEachPowerOfTen) {
    const std::vector<double> distances{0, 2e-7, 3e-6, 0, 5e-7, 4e-4, INFINITY, 2e-4};
    EXPECT_THAT(story_of(8, [&](int step) { return distances[step]; }).crossings,
                ElementsAre(Crossing{-6, 2}, Crossing{-5, 5}, Crossing{-4, 5}));
}

TEST(GrowthStory, FitsTheRiseAndNeitherTheIdlingBeforeItNorTheLevelAfterIt) {
    const GrowthRate rate =
        present(story_of(300, [](int step) {
                    return std::min(0.5, 2e-8 * std::pow(2, std::max(0, step - 100)));
                }).rate);
    EXPECT_NEAR(rate.factor_per_step, 2, 1e-9);
    EXPECT_EQ((StepRange{rate.first_step, rate.last_step}), (StepRange{103, 122}));
}

TEST(GrowthStory, GivesNoRateToWhatIsNoExponential) {
    EXPECT_FALSE(story_of(40, [](int step) { return step < 20 ? 1e-7 : 1e-2; }).rate);
    EXPECT_FALSE(story_of(40, [](int step) { return step % 2 == 0 ? 1e-7 : 1e-3; }).rate);
    EXPECT_FALSE(story_of(40, [](int step) { return 1e-7 * (1 + step); }).rate);
    EXPECT_FALSE(story_of(40, [](int /*step*/) { return 0; }).rate);
}

}  // namespace
}  // namespace twinrun::test

#include "core/trace/distance_grid.h"

#include <gtest/gtest.h>

namespace twinrun::test {
namespace {

TEST(DistanceGrid, StaysSmallAndLosesNoDifferenceAsStepsGoOn) {
    DistanceGrid grid;
    for (StepIndex step = 10; step < 5010; ++step) {
        // Bits can differ at distance 0.
        append_step(grid, step, {step == 777 ? Cell{Measure::exact} : Cell{Measure::equal}});
    }
    EXPECT_EQ(grid.first_step, 10);
    EXPECT_EQ(grid.steps, 5000);
    ASSERT_EQ(grid.steps_per_row, 8);
    ASSERT_EQ(grid.rows.size(), 625);
    for (std::size_t row = 0; row < grid.rows.size(); ++row) {
        EXPECT_EQ(grid.at(row, 0).distance().differs(), row == (777 - 10) / 8);
    }
}

}  // namespace
}  // namespace twinrun::test

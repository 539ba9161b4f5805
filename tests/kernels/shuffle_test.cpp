#include "kernels/device/shuffle.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

namespace twinrun::kernels {
namespace {

std::vector<std::int64_t> order_of(std::int64_t count, std::uint64_t seed) {
    Shuffle shuffle(count, draw(seed, 0));
    std::vector<std::int64_t> order(count);
    std::ranges::generate(order, [&] { return shuffle.next(); });
    return order;
}

TEST(Shuffle, VisitsEveryItemOnce) {
    for (std::int64_t count = 0; count < 300; ++count) {
        std::vector<std::int64_t> all(count);
        std::iota(all.begin(), all.end(), 0);
        auto order = order_of(count, count);
        std::ranges::sort(order);
        ASSERT_EQ(order, all);
    }
}

TEST(Shuffle, ReachesEveryOrderOfAFewItems) {
    for (const auto& [count, orders] : {std::pair{2, 2U}, {3, 6U}, {4, 24U}}) {
        std::set<std::vector<std::int64_t>> seen;
        for (std::uint64_t seed = 0; seed < 2000; ++seed) {
            seen.insert(order_of(count, seed));
        }
        EXPECT_EQ(seen.size(), orders);
    }
}

}  // namespace
}  // namespace twinrun::kernels

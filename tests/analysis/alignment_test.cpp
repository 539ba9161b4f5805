#include "core/analysis/align/alignment.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace twinrun {
namespace {

using Ops = std::vector<OpRecord>;

Ops ops_named(const std::string& letters) {
    Ops ops;
    for (const char letter : letters) {
        ops.push_back({.name = Symbol(std::string(1, letter))});
    }
    return ops;
}

std::size_t longest_common_subsequence(const Ops& a, const Ops& b) {
    std::vector<std::vector<std::size_t>> best(a.size() + 1,
                                               std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < b.size(); ++j) {
            best[i + 1][j + 1] =
                a[i].name == b[j].name ? best[i][j] + 1 : std::max(best[i][j + 1], best[i + 1][j]);
        }
    }
    return best.back().back();
}

/// Also checks that every op appears once, in order.
std::size_t count_twins(const Ops& a, const Ops& b, bool by_name_alone = false) {
    std::size_t in_a = 0;
    std::size_t in_b = 0;
    std::size_t twins = 0;
    const Likeness by_name = [](const OpRecord& x, const OpRecord& y) { return x.name == y.name; };
    for (const OpPair& pair : by_name_alone ? diff_ops(a, b, by_name) : align(a, b)) {
        EXPECT_TRUE(pair.a == nullptr || pair.a == &a.at(in_a++));
        EXPECT_TRUE(pair.b == nullptr || pair.b == &b.at(in_b++));
        if (pair.a != nullptr && pair.b != nullptr) {
            EXPECT_EQ(pair.a->name, pair.b->name);
            ++twins;
        }
    }
    EXPECT_EQ(std::pair(in_a, in_b), std::pair(a.size(), b.size()));
    return twins;
}

TEST(Alignment, TheDiffPairsAsManyOpsAsCanBePaired) {
    std::mt19937 random(1);
    const auto random_ops = [&] {
        std::string letters(random() % 14, ' ');
        std::ranges::generate(letters, [&] { return static_cast<char>('a' + random() % 3); });
        return ops_named(letters);
    };
    for (int trial = 0; trial < 3000; ++trial) {
        const Ops a = random_ops();
        const Ops b = random_ops();
        ASSERT_EQ(count_twins(a, b, true), longest_common_subsequence(a, b));
        ASSERT_LE(count_twins(a, b), longest_common_subsequence(a, b));
    }
}

TEST(Alignment, FindsItsWayBackAfterALongDetourInEitherRun) {
    const Ops plain = ops_named("abcdef");
    const Ops with_detour = ops_named("abc" + std::string(6000, 'x') + "def");
    EXPECT_EQ(count_twins(plain, with_detour), 6);
    EXPECT_EQ(count_twins(with_detour, plain), 6);
}

TEST(Alignment, OpsWithTheSameInputsAreTwinsBeforeOthersOfTheirName) {
    const auto given = [](std::initializer_list<int> inputs) {
        Ops ops;
        for (const int input : inputs) {
            ops.push_back({.name = Symbol("mm"), .inputs = {{static_cast<Hash>(input)}}});
        }
        return ops;
    };
    const Ops training = given({5, 6, 6, 7});
    const Ops with_validation = given({20, 21, 5, 22, 6, 6, 7});
    for (const OpPair& pair : align(training, with_validation)) {
        EXPECT_TRUE(pair.a == nullptr || (pair.b != nullptr && pair.a->inputs == pair.b->inputs));
    }
}

TEST(Alignment, EndsOnRunsWithNothingInCommon) {
    EXPECT_EQ(count_twins(ops_named(std::string(3000, 'a')), ops_named(std::string(3000, 'b'))), 0);
}

}  // namespace
}  // namespace twinrun

#include "core/analysis/paths/module_tree.h"

#include <gmock/gmock.h>

namespace twinrun::test {
namespace {

TEST(ModuleTree, RanksCallsAndOutputsAreLevelsToo) {
    EXPECT_THAT(path_to("rank1/h.3#2[1]"), testing::ElementsAre("rank1", "rank1/h", "rank1/h.3",
                                                                "rank1/h.3#2", "rank1/h.3#2[1]"));
    ModuleTree tree;
    EXPECT_EQ(tree.own_name(tree.add("h.3 (no grad)")), "call without gradients");
    EXPECT_EQ(tree.own_name(tree.add("h.3#2")), "call 2");
    EXPECT_EQ(tree.own_name(tree.add("h.3#2[1]")), "output 1");
    EXPECT_EQ(tree[tree.add("h.3")].children.size(), 2);
}

TEST(ModuleTree, ABlockDoesNotHoldOneWhoseNumberBeginsLikeItsOwn) {
    EXPECT_TRUE(is_within("h.1.attn", "h.1"));
    EXPECT_FALSE(is_within("h.10.attn", "h.1"));
}

TEST(ModuleTree, ANameOfEndlessDotsStaysShallow) {
    EXPECT_EQ(path_to(std::string(100'000, '.')).size(), 25);
}

}  // namespace
}  // namespace twinrun::test

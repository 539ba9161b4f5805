#include "core/analysis/paths/module_tree.h"

#include <gmock/gmock.h>

namespace twinrun::test {
namespace {

TEST(ModuleTree, RanksCallsAndOutputsAreLevelsToo) {
    EXPECT_THAT(path_to("rank1/h.3#2[1]"), testing::ElementsAre("rank1", "rank1/h", "rank1/h.3",
                                                                "rank1/h.3#2", "rank1/h.3#2[1]"));
    ModuleTree tree;
    EXPECT_EQ(tree[tree.add("h.3 (no grad)")].name, "no-grad call");
    EXPECT_EQ(tree[tree.add("h.3#2")].name, "call 2");
    EXPECT_EQ(tree[tree.add("h.3#2[1]")].name, "output 1");
    EXPECT_EQ(tree[tree.add("h.3")].children.size(), 2);
}

/// Each node's name, indented by its depth.
std::vector<std::string> outline_without_wrappers(const std::vector<std::string>& layers) {
    ModuleTree whole;
    for (const std::string& layer : layers) {
        whole.add(layer);
    }
    const ModuleTree tree = whole.without_wrappers();
    for (const std::string& layer : layers) {
        EXPECT_NE(tree.find(layer).value_or(ModuleTree::root), ModuleTree::root) << layer;
    }
    std::vector<std::string> indents(tree.size());
    std::vector<std::string> lines;
    for (ModuleTree::Id id = 1; id < tree.size(); ++id) {
        lines.push_back(indents[tree[id].parent] + tree[id].name);
        indents[id] = indents[tree[id].parent] + " ";
    }
    return lines;
}

TEST(ModuleTree, AWrapperAndItsOutputsShareTheRowOfWhatItWraps) {
    EXPECT_THAT(
        outline_without_wrappers({"base.model.q.lora.default", "base.model.q.plain",
                                  "base.model.head", "base.model.head#2", "base.model",
                                  "base.model[1]", "base", "base#2[1]", "norm", "norm.weight"}),
        testing::ElementsAre("base.model", " q", "  lora.default", "  plain", " head", "  call 2",
                             " output 1", "norm", " weight"));
}

TEST(ModuleTree, InferenceHasNoRowsForCallsWithoutGradients) {
    EXPECT_THAT(
        outline_without_wrappers({"a (no grad)", "a (no grad)#2", "trained", "trained (no grad)"}),
        testing::ElementsAre("a", " call 2", "trained", " no-grad call"));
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

#include "core/trace/ranks.h"

#include "core/trace/journal_reader.h"
#include "core/trace/weaving.h"
#include "tests/support/fake_run.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

using testing::ElementsAre;

FakeRun rank_of_three(Rank rank, int steps) {
    FakeRun run;
    run.info.ranks = {rank};
    run.info.world_size = 3;
    for (int step = 0; step < steps; ++step) {
        run.op("before", "x", {});
        run.layer("x", Role::output);
        run.op("c10d::allreduce_", "x", {"x"});
        run.op("after", "y", {"x"});
        run.layer("y", Role::output);
        run.end_step();
        put_on_rank(run.steps.back(), rank, 3);
    }
    return run;
}

TEST(Ranks, AreWovenAtTheirCollectivesHoweverTheyWereGrouped) {
    const auto step_of = [](Rank rank) { return rank_of_three(rank, 1).steps.front(); };
    const Step at_once = weave({step_of(0), step_of(1), step_of(2)});
    std::vector<std::string> order;
    order.reserve(at_once.ops.size());
    for (const OpRecord& op : at_once.ops) {
        order.push_back(op.name.text().substr(0, 1) + std::to_string(op.rank));
    }
    EXPECT_THAT(order, ElementsAre("b0", "c0", "b1", "c1", "b2", "c2", "a0", "a1", "a2"));

    const Step by_nodes = weave({step_of(1), weave({step_of(0), step_of(2)})});
    EXPECT_EQ(by_nodes.ops, at_once.ops);
    for (const LayerRecord& layer : by_nodes.layers) {
        EXPECT_EQ(by_nodes.ops.at(layer.ops_before - 1).outputs.at(0).buffer, layer.operand.buffer);
    }
}

TEST(Ranks, ARunEndsWithItsFirstRankToBreakOffAndTakesNoRankTwice) {
    const ScratchFolder folder;
    rank_of_three(0, 4).write_journal(folder / "0");
    rank_of_three(1, 2).write_journal(folder / "1", false);
    const auto joined = [&](const char* first, const char* second) {
        std::vector<std::unique_ptr<RunSource>> parts;
        parts.push_back(std::make_unique<JournalReader>(folder / first));
        parts.push_back(std::make_unique<JournalReader>(folder / second));
        return join_ranks(std::move(parts));
    };
    const auto run = joined("1", "0");
    EXPECT_TRUE(run->next() && run->next());
    EXPECT_FALSE(run->next());
    EXPECT_EQ(run->end().ending, Ending::failed);
    EXPECT_THAT([&] { joined("0", "0"); }, fails_with("Rank 0 is in two"));
}

}  // namespace
}  // namespace twinrun::test

#include "core/probe/tap/backward_order.h"

#include <gmock/gmock.h>

namespace twinrun::probe {
namespace {

using testing::ElementsAre;

struct Op {
    const char* name;
    int thread;
    std::uint32_t forward_op;
    std::uint32_t input;
    std::uint32_t output;
};

/// Also places a layer's gradient that is read for forward op 2.
std::pair<std::vector<std::string>, std::uint32_t> ordered(const std::vector<Op>& ops) {
    const std::jthread other([] {});
    const std::array threads{std::this_thread::get_id(), other.get_id()};
    Step step{.layers = {{}}};
    std::vector<BackwardTurn> turns;
    for (const Op& op : ops) {
        step.ops.push_back({.name = Symbol(op.name),
                            .inputs = {{.buffer = BufferId{op.input}}},
                            .outputs = {{.buffer = BufferId{op.output}}}});
        turns.push_back({threads.at(op.thread), op.forward_op});
    }
    order_backward_passes(step, turns, std::array{BackwardTurn{threads[0], 2}});
    std::vector<std::string> names(step.ops.size());
    std::ranges::transform(step.ops, names.begin(),
                           [](const OpRecord& op) { return op.name.text(); });
    return {names, step.layers[0].ops_before};
}

TEST(BackwardOrder, TwoThreadsGiveOneOrderWhicheverIsFaster) {
    const Op late{"late", 1, 5, 1, 2};
    const Op sum{"sum", 1, BackwardTurn::no_forward_op, 2, 3};
    const Op early{"early", 0, 2, 1, 4};
    for (const auto& ops :
         {std::vector{late, sum, early}, {early, late, sum}, {late, early, sum}}) {
        const auto [names, layer] = ordered(ops);
        EXPECT_THAT(names, ElementsAre("late", "sum", "early"));
        EXPECT_EQ(layer, 2);
    }
}

TEST(BackwardOrder, OneThreadsOrderStays) {
    EXPECT_THAT(ordered({{"early", 0, 2, 1, 4}, {"late", 0, 5, 1, 2}}).first,
                ElementsAre("early", "late"));
}

}  // namespace
}  // namespace twinrun::probe

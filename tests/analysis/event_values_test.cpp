#include "core/analysis/events/event_values.h"

#include <gtest/gtest.h>

namespace twinrun::test {
namespace {

Event with_numbers(const char* call, const std::map<std::string, double>& numbers) {
    Event event{.kind = EventKind::optimizer, .call = Symbol(call)};
    for (const auto& [name, number] : numbers) {
        event.values.push_back({Symbol(name), {}, number});
    }
    return event;
}

TEST(EventValues, AnOptimizerIsKnownByItsSettingsAndNotByItsName) {
    EXPECT_TRUE(OptimizerValues(with_numbers("MyOptimizer", {{"dampening", 0}})).is_plain_sgd);
    EXPECT_FALSE(OptimizerValues(with_numbers("SGD", {{"dampening", 0}, {"eps", 1}})).is_plain_sgd);
    EXPECT_FALSE(OptimizerValues(with_numbers("Lion", {{"weight_decay", 0}})).is_plain_sgd);
}

TEST(EventValues, ASettingIsGatheredFromAllGroups) {
    const Event optimizer = with_numbers(
        "Adam",
        {{"learning rate", 0.1}, {"learning rate of group 1", 0.5}, {"learning rate decay", 9}});
    const OptimizerValues values(optimizer);
    EXPECT_EQ(values.largest_learning_rate, 0.5);
    EXPECT_EQ(values.rule.at("learning rate").size(), 2);
}

TEST(EventValues, AGeneratorBelongsToTheProgramUnlessItIsAKnownGlobalOne) {
    EXPECT_EQ(owner_of_generator(""), GeneratorOwner::torch);
    EXPECT_EQ(owner_of_generator("numpy.random"), GeneratorOwner::module);
    EXPECT_EQ(owner_of_generator("a line without a colon"), GeneratorOwner::program);
}

}  // namespace
}  // namespace twinrun::test

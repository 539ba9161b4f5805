#include <ATen/Context.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/tensor.h>

#include "core/probe/probe.h"
#include "tests/support/scratch_folder.h"

namespace twinrun::test {
namespace {

class ControlRun : public testing::Test {
protected:
    ControlRun() { at::manual_seed(0); }

    at::Tensor in_control(const std::function<at::Tensor()>& program, std::uint64_t seed = 1) {
        probe::Recording recording(
            {.journal = folder / std::to_string(++runs), .control_seed = seed}, {}, c10::kCPU);
        at::Tensor result = program();
        recording.finish();
        return result;
    }

    ScratchFolder folder;
    int runs = 0;
};

TEST_F(ControlRun, MovesAboutHalfOfAResultByOneUlpEitherWayInEveryType) {
    for (const auto& [type, bits] : {std::pair(at::kDouble, at::kLong),
                                     {at::kFloat, at::kInt},
                                     {at::kHalf, at::kShort},
                                     {at::kBFloat16, at::kShort}}) {
        const at::Tensor input = at::randn({4000}, type);
        const at::Tensor ulps =
            in_control([&] { return input.sin(); }).view(bits).sub(input.sin().view(bits));
        EXPECT_EQ(ulps.abs().max().item<int>(), 1) << type;
        EXPECT_NEAR(ulps.gt(0).sum().item<int>(), 1000, 300) << type;
        EXPECT_NEAR(ulps.lt(0).sum().item<int>(), 1000, 300) << type;
    }
}

TEST_F(ControlRun, FollowsItsSeedAndLeavesTheProgramsGeneratorAlone) {
    const at::Tensor input = at::randn({100});
    const at::Tensor state = at::globalContext().defaultGenerator(c10::kCPU).get_state();
    const auto program = [&] { return input.exp(); };
    EXPECT_TRUE(in_control(program).equal(in_control(program)));
    EXPECT_FALSE(in_control(program).equal(in_control(program, 2)));
    EXPECT_TRUE(at::globalContext().defaultGenerator(c10::kCPU).get_state().equal(state));
}

TEST_F(ControlRun, ACopyOfAResultMovesNoFurther) {
    const at::Tensor input = at::randn({100});
    EXPECT_TRUE(in_control([&] {
                    return input.exp().clone().flip(0).flip(0);
                }).equal(in_control([&] { return input.exp(); })));
}

TEST_F(ControlRun, KeepsWholeNumbersMasksAndWhatIsMadeFromIndices) {
    using Limits = std::numeric_limits<float>;
    const at::Tensor special = at::tensor({0.F, 7.F, Limits::lowest(), -Limits::infinity()});
    EXPECT_TRUE(in_control([&] { return special.neg(); }).equal(special.neg()));
    const auto positions = [] {
        return probe::layer("table", [] { return at::arange(100).div(7).log1p(); });
    };
    EXPECT_TRUE(in_control(positions).equal(positions()));
}

}  // namespace
}  // namespace twinrun::test

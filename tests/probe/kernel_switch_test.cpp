#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/max_unpool2d.h>
#include <ATen/ops/nll_loss2d_forward.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/replication_pad1d_backward.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/upsample_bilinear2d_backward.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include "core/plan/switchable_ops.h"
#include "core/probe/probe.h"
#include "tests/device/kernel_case.h"
#include "tests/device/kernel_checks.h"
#include "tests/device/roi_align_reference.h"

namespace twinrun::test {
namespace {

class KernelSwitch : public testing::Test {
protected:
    KernelSwitch() {
        at::manual_seed(0);
        gradient = at::randn({2, 4, 64, 64});
    }

    static probe::Recording switched(const char* kernels, std::uint64_t seed = 0) {
        return {{.kernels = KernelPlan::parse(kernels), .schedule_seed = seed}, {}, c10::kCPU};
    }

    [[nodiscard]] at::Tensor backward() const {
        return at::upsample_bilinear2d_backward(gradient, {64, 64}, {2, 4, 16, 16}, false);
    }

    [[nodiscard]] at::Tensor backward_with(const char* kernels, std::uint64_t seed = 0) const {
        const auto recording = switched(kernels, seed);
        return backward();
    }

    at::Tensor gradient;
};

TEST_F(KernelSwitch, TheDispatcherReachesTheKernelOfEverySwitchableOp) {
    std::mt19937_64 random(0);
    define_roi_align_backward();
    const auto recording = switched("deterministic");
    for (const SwitchableOp& op : switchable_ops()) {
        int taken = 0;
        for (int trial = 0; trial < 10; ++trial) {
            const KernelCase call = random_case(op.name, random).as(c10::kFloat);
            if (const auto ours = call.run({}, {}); !ours.empty()) {
                EXPECT_TRUE(std::ranges::equal(call.run_dispatched(), ours, same_bits))
                    << call.describe();
                ++taken;
            }
        }
        EXPECT_GT(taken, 0) << op.name;
    }
}

TEST_F(KernelSwitch, NaNsAndInfinitiesHaveTheSameBitsOnTheTunedPathAndTheGpus) {
    std::mt19937_64 random(0);
    for (const SwitchableOp& op : switchable_ops()) {
        for (int trial = 0; trial < 40; ++trial) {
            const KernelCase call = random_case(op.name, random).as(c10::kFloat);
            const at::Tensor& values =
                call.arguments[op.name.ends_with("_add") || op.name.ends_with("_reduce") ? 3 : 0]
                    .toTensor();
            values.masked_fill_(values.gt(1.5), -std::nan(""))
                .masked_fill_(values.lt(-1.5), HUGE_VAL);
            EXPECT_TRUE(std::ranges::equal(call.run({}, {}),
                                           call.run({.tuned_cpu_paths = false}, {}), same_bits))
                << call.describe();
        }
    }
}

TEST_F(KernelSwitch, ShuffledReordersEverySwitchableOp) {
    std::mt19937_64 random(0);
    for (const SwitchableOp& op : switchable_ops()) {
        bool differed = false;
        for (int trial = 0; trial < 200 && !differed; ++trial) {
            const KernelCase call = random_case(op.name, random).as(c10::kFloat);
            differed = !std::ranges::equal(call.run({}, {kernels::Order::shuffled, 1}),
                                           call.run({}, {kernels::Order::shuffled, 2}), same_bits);
        }
        EXPECT_TRUE(differed) << op.name;
    }
}

TEST_F(KernelSwitch, ASmallImageAtBatchOneIsOneBlockOfTheSpatialLossAndCannotRace) {
    const auto orders_differ = [](std::int64_t batch) {
        const KernelCase call{
            "aten::nll_loss2d_forward",
            {at::randn({batch, 2, 64, 64}), at::zeros({batch, 64, 64}, at::kLong), {}, 1, -100}};
        const at::Tensor first = call.run({}, {kernels::Order::shuffled, 0}).at(0);
        for (std::uint64_t seed = 1; seed < 50; ++seed) {
            if (!same_bits(call.run({}, {kernels::Order::shuffled, seed}).at(0), first)) {
                return true;
            }
        }
        return false;
    };
    EXPECT_FALSE(orders_differ(1));
    EXPECT_TRUE(orders_differ(16));
}

TEST_F(KernelSwitch, AnIndexOutOfRangeIsAnErrorAndWritesNothing) {
    for (const char* mode : {"deterministic", "shuffled", "atomic"}) {
        const auto recording = switched(mode);
        for (const std::int64_t stray : {4L, -5L, 1L << 40}) {
            const at::Tensor target = at::zeros({4});
            const at::Tensor index = at::tensor({0L, stray});
            const at::Tensor values = at::ones({2});
            EXPECT_THROW(target.index_add_(0, index, values), c10::IndexError);
            EXPECT_THROW(target.scatter_add_(0, index, values), c10::IndexError);
            EXPECT_THROW(target.scatter_add(0, index, values), c10::IndexError);
            EXPECT_THROW(target.index_put_({index}, values, true), c10::IndexError);
            EXPECT_THROW(at::max_unpool2d(values.view({1, 1, 2}), index.view({1, 1, 2}), {2, 2}),
                         c10::IndexError);
            EXPECT_THROW(
                at::nll_loss2d_forward(at::ones({1, 4, 1, 2}), index.view({1, 1, 2}), {}, 1, -100),
                c10::IndexError);
            EXPECT_FALSE(target.any().item<bool>());
        }
    }
}

TEST_F(KernelSwitch, InPlaceVariantsWriteThroughViewsAndTheLastWriterWins) {
    const auto recording = switched("deterministic");
    const at::Tensor whole = at::zeros({3, 4}, at::kInt);
    whole.t().slice(0, 1, 3).index_put_({at::tensor({1L, 1L})},
                                        at::tensor({1, 2, 3, 4, 5, 6}).view({2, 3}));
    EXPECT_TRUE(whole.select(1, 2).equal(at::tensor({4, 5, 6})));
    EXPECT_EQ(whole.sum().item<int>(), 15);

    const at::Tensor sums = at::zeros({2, 2, 3});
    const at::Tensor zeros = at::zeros({1}, at::kLong).expand({5, 2, 2});
    sums.slice(2, 0, 2).scatter_add_(0, zeros, at::ones({5, 2, 2}));
    EXPECT_TRUE(sums[0].equal(at::tensor({5.0F, 5.0F, 0.0F}).expand({2, 3})));
}

TEST_F(KernelSwitch, OffsetsBeyondTwoToTheThirtyOneAreReached) {
    // Only the few pages that are touched take memory.
    const at::Tensor far_apart = at::empty_strided({2, 3}, {(1L << 31) + 8, 1}, at::kHalf).fill_(1);
    far_apart[1].fill_(2);
    const auto recording = switched("deterministic");
    far_apart.index_add_(0, at::tensor({1L}), at::ones({1, 3}, at::kHalf));
    const at::Tensor unpadded =
        at::replication_pad1d_backward(far_apart, at::empty({2, 1}, at::kHalf), {1, 1});
    EXPECT_TRUE(unpadded.equal(at::tensor({3, 9}).to(at::kHalf).view({2, 1})));
}

TEST_F(KernelSwitch, CudnnsGridSamplerIsTheBilinearOneWithAlignedCorners) {
    const at::Tensor image = at::randn({2, 4, 9, 9});
    const at::Tensor grid = at::randn({2, 64, 64, 2});
    const KernelCase general{"aten::grid_sampler_2d_backward",
                             {gradient, image, grid, 0, 0, true, c10::List<bool>({true, true})}};
    const KernelCase cudnn{"aten::cudnn_grid_sampler_backward", {image, grid, gradient}};
    EXPECT_TRUE(std::ranges::equal(cudnn.run({}, {}), general.run({}, {}), same_bits));
    EXPECT_TRUE(same_bits(general.run({}, {}).at(1), general.run_dispatched().at(1)));
}

TEST_F(KernelSwitch, FollowsPyTorchsCpuOnAnAxisThatKeepsItsSizeUnderAScale) {
    for (const char* op :
         {"aten::upsample_bilinear2d_backward", "aten::upsample_bicubic2d_backward"}) {
        using Sizes = std::vector<std::int64_t>;
        const KernelCase call{
            op, {at::randn({1, 1, 4, 8}), Sizes{4, 8}, Sizes{1, 1, 4, 4}, false, 1.2, 2.0}};
        EXPECT_TRUE(call.run({}, {}).at(0).allclose(call.run_dispatched().at(0), 1e-5, 1e-5)) << op;
    }
}

TEST_F(KernelSwitch, StockIsPyTorchsOwnAndTheOthersDifferOnlyByRounding) {
    EXPECT_TRUE(same_bits(backward_with("stock"), backward()));
    for (const char* mode : {"deterministic", "shuffled", "atomic"}) {
        EXPECT_TRUE(backward_with(mode).allclose(backward(), 1e-5, 1e-5)) << mode;
    }
    EXPECT_FALSE(same_bits(backward_with("deterministic"), backward()));
}

TEST_F(KernelSwitch, ShuffledDrawsAnOrderForEachSeedAndCall) {
    EXPECT_TRUE(same_bits(backward_with("shuffled", 1), backward_with("shuffled", 1)));
    EXPECT_FALSE(same_bits(backward_with("shuffled", 1), backward_with("shuffled", 2)));
    const auto recording = switched("shuffled");
    EXPECT_FALSE(same_bits(backward(), backward()));
}

TEST_F(KernelSwitch, AtomicRacesWhereDeterministicNeverDoes) {
    // One pair of racing calls can agree; thousands in a row do not, even on one core.
    const auto calls_until_a_difference = [&](const char* mode, int limit) {
        const auto recording = switched(mode);
        const at::Tensor first = backward();
        int calls = 0;
        while (calls < limit && same_bits(backward(), first)) {
            ++calls;
        }
        return calls;
    };
    EXPECT_LT(calls_until_a_difference("atomic", 20'000), 20'000);
    EXPECT_EQ(calls_until_a_difference("deterministic", 200), 200);
}

TEST_F(KernelSwitch, KeepsPyTorchsMemoryFormatAndFillsAnOutArgument) {
    gradient = gradient.contiguous(at::MemoryFormat::ChannelsLast);
    const at::Tensor stock = backward();
    const auto recording = switched("deterministic");
    const at::Tensor ours = backward();
    EXPECT_EQ(ours.strides(), stock.strides());
    at::Tensor out = at::empty({0});
    at::upsample_bilinear2d_backward_out(out, gradient, {64, 64}, {2, 4, 16, 16}, false);
    EXPECT_TRUE(same_bits(out, ours));
}

TEST_F(KernelSwitch, UnpoolingAndTransposedConvolutionKeepChannelsLastAsPyTorchDoes) {
    using Sizes = std::vector<std::int64_t>;
    const auto last = [](const at::Tensor& tensor) {
        return tensor.contiguous(at::MemoryFormat::ChannelsLast);
    };
    const Sizes one{1, 1};
    for (const KernelCase& call :
         {KernelCase{"aten::max_unpool2d",
                     {last(gradient), at::zeros(gradient.sizes(), at::kLong), Sizes{9, 9}}},
          KernelCase{"aten::convolution",
                     {gradient,
                      last(at::randn({4, 2, 3, 3})),
                      {},
                      one,
                      one,
                      one,
                      true,
                      Sizes{0, 0},
                      1}}}) {
        EXPECT_EQ(call.run({}, {}).at(0).strides(), call.run_dispatched().at(0).strides())
            << call.op;
    }
}

TEST_F(KernelSwitch, LeavesWrongArgumentsToPyTorchsOwnError) {
    const auto recording = switched("deterministic");
    EXPECT_THROW(at::upsample_bilinear2d_backward(gradient, {128, 64}, {2, 4, 16, 16}, false),
                 c10::Error);
}

}  // namespace
}  // namespace twinrun::test

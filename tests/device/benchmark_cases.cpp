#include <ATen/ops/_ctc_loss.h>
#include <ATen/ops/_embedding_bag.h>
#include <ATen/ops/adaptive_max_pool2d.h>
#include <ATen/ops/adaptive_max_pool3d.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/max_pool2d_with_indices.h>
#include <ATen/ops/max_pool3d_with_indices.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include "tests/device/kernel_case.h"

namespace twinrun::test {

std::vector<KernelCase> benchmark_cases() {
    using Sizes = std::vector<std::int64_t>;
    using at::randn;
    const c10::IValue none;
    const auto indices = [](std::int64_t end, const Sizes& shape) {
        return at::randint(end, shape, at::kLong);
    };

    const at::Tensor line = randn({16, 64, 2048});
    const at::Tensor image = randn({16, 64, 56, 56});
    const at::Tensor volume = randn({4, 16, 32, 32, 32});
    const at::Tensor upsampled = randn({8, 21, 256, 256});
    const auto [pooled, choices] = at::max_pool2d_with_indices(image, 3, 2);
    const auto [pooled3, choices3] = at::max_pool3d_with_indices(volume, 3, 2);
    const auto [adapted, places] = at::adaptive_max_pool2d(image, {12, 12});
    const auto [adapted3, places3] = at::adaptive_max_pool3d(volume, {7, 7, 7});
    const at::Tensor table = randn({20'000, 128});
    const at::Tensor rows = randn({50'000, 128});
    const at::Tensor words = indices(20'000, {50'000});
    const at::Tensor starts = at::arange(0, 50'000, 25, at::kLong);
    const auto [bags, bag_of, bag_sizes, winners] =
        at::_embedding_bag(table, words, starts, false, probe::embedding_bag_max_mode);
    const at::Tensor scores = randn({400, 16, 32}).log_softmax(2);
    const at::Tensor text = indices(31, {16, 80}).add(1);
    const auto [losses, paths] = at::_ctc_loss(scores, text, Sizes(16, 400), Sizes(16, 80));

    std::vector<KernelCase> cases{
        {"upsample_linear1d_backward",
         {line, Sizes{2048}, Sizes{16, 64, 512}, false, none},
         "16x64x512, scale 4"},
        {"upsample_bilinear2d_backward",
         {upsampled, Sizes{256, 256}, Sizes{8, 21, 64, 64}, false, none, none},
         "8x21x64x64, scale 4"},
        {"upsample_bilinear2d_backward",
         {image.contiguous(at::MemoryFormat::ChannelsLast), Sizes{56, 56}, Sizes{16, 64, 28, 28},
          false, none, none},
         "16x64x28x28, scale 2, channels last"},
        {"upsample_bicubic2d_backward",
         {upsampled, Sizes{256, 256}, Sizes{8, 21, 64, 64}, false, none, none},
         "8x21x64x64, scale 4"},
        {"upsample_trilinear3d_backward",
         {volume, Sizes{32, 32, 32}, Sizes{4, 16, 16, 16, 16}, false, none, none, none},
         "4x16x16x16x16, scale 2"},
        {"_adaptive_avg_pool2d_backward", {adapted, image}, "16x64x56x56 to 12"},
        {"_adaptive_avg_pool3d_backward", {adapted3, volume}, "4x16x32x32x32 to 7"},
        {"avg_pool3d_backward",
         {pooled3, volume, Sizes{3, 3, 3}, Sizes{2, 2, 2}, Sizes{0, 0, 0}, false, true, none},
         "4x16x32x32x32, size 3, stride 2"},
        {"convolution",
         {randn({16, 128, 16, 16}), randn({128, 64, 4, 4}), randn({64}), Sizes{2, 2}, Sizes{1, 1},
          Sizes{1, 1}, true, Sizes{0, 0}, 1},
         "transposed, 16x128x16x16 to 64, size 4, stride 2"},
        {"max_unpool2d", {pooled, choices, Sizes{56, 56}}, "16x64x56x56, size 3, stride 2"},
        {"max_unpool3d",
         {pooled3, choices3, Sizes{32, 32, 32}, Sizes{2, 2, 2}, Sizes{0, 0, 0}},
         "4x16x32x32x32, size 3, stride 2"},
        {"adaptive_max_pool2d_backward", {adapted, image, places}, "16x64x56x56 to 12"},
        {"adaptive_max_pool3d_backward", {adapted3, volume, places3}, "4x16x32x32x32 to 7"},
        {"grid_sampler_2d_backward",
         {image, image, at::rand({16, 56, 56, 2}).mul(2).sub(1), 0, 0, false,
          c10::List<bool>({true, true})},
         "16x64x56x56, bilinear"},
        {"index_add",
         {table, 0, indices(20'000, {50'000}), rows, 1},
         "50,000 rows of 128 into 20,000"},
        {"scatter_add",
         {randn({2048, 256}), 1, indices(256, {2048, 1024}), randn({2048, 1024})},
         "2048x1024 into 2048x256"},
        {"index_put",
         {table, index_list({indices(20'000, {50'000})}), rows, true},
         "50,000 rows of 128, adding"},
        {"index_put",
         {randn({100'000}), index_list({indices(100'000, {1'000'000})}), randn({1'000'000}), false},
         "1,000,000 elements, overwriting"},
        {"nll_loss2d_forward",
         {upsampled, indices(21, {8, 256, 256}), none, 1, -100},
         "8x21x256x256"},
        {"_upsample_bilinear2d_aa_backward",
         {randn({8, 21, 64, 64}), Sizes{64, 64}, Sizes{8, 21, 256, 256}, false, none, none},
         "8x21x256x256, scale 1/4"},
        {"_upsample_bicubic2d_aa_backward",
         {randn({8, 21, 64, 64}), Sizes{64, 64}, Sizes{8, 21, 256, 256}, false, none, none},
         "8x21x256x256, scale 1/4"},
        {"scatter_reduce",
         {table, 0, indices(20'000, {50'000, 1}).expand({-1, 128}), rows, "mean", false},
         "the mean of 50,000 rows of 128 in 20,000"},
        {"scatter_reduce",
         {randn({2048, 256}), 1, indices(256, {2048, 1024}), randn({2048, 1024}), "sum", true},
         "2048x1024 summed into 2048x256"},
        {"_embedding_bag_backward",
         {randn(bags.sizes()), words, starts, bag_of, bag_sizes, winners, 20'000, false,
          probe::embedding_bag_max_mode, false, none, -1},
         "2,000 maxima of 25 rows of 128"},
        {"_ctc_loss_backward",
         {randn({16}), scores, text, Sizes(16, 400), Sizes(16, 80), losses, paths, 0, false},
         "400x16x32, 80 labels"},
        {"cumsum", {randn({2'000'000}), 0, none}, "2,000,000 elements"},
    };
    for (const std::string border : {"reflection", "replication"}) {
        for (const auto& [input, label] : {std::pair{line, "16x64x2048 by 2"},
                                           {image, "16x64x56x56 by 2"},
                                           {volume, "4x16x32x32x32 by 2"}}) {
            Sizes padded = input.sizes().vec();
            std::for_each(padded.begin() + 2, padded.end(), [](std::int64_t& size) { size += 4; });
            const std::int64_t rank = input.dim() - 2;
            cases.push_back({border + "_pad" + std::to_string(rank) + "d_backward",
                             {randn(padded), input, Sizes(2 * rank, 2)},
                             label});
        }
    }
    for (KernelCase& call : cases) {
        call.op.insert(0, "aten::");
    }
    return cases;
}

}  // namespace twinrun::test

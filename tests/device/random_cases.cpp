#include <ATen/ops/_ctc_loss.h>
#include <ATen/ops/_embedding_bag.h>
#include <ATen/ops/adaptive_max_pool2d.h>
#include <ATen/ops/adaptive_max_pool3d.h>
#include <ATen/ops/avg_pool3d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/zeros.h>

#include <map>

#include "tests/device/kernel_case.h"

namespace twinrun::test {
namespace {

using Sizes = std::vector<std::int64_t>;
using Arguments = std::vector<c10::IValue>;

Sizes operator+(Sizes front, const Sizes& back) {
    front.insert(front.end(), back.begin(), back.end());
    return front;
}

/// Each member function makes the arguments of one family of ops with `rank` spatial dimensions.
class CaseMaker {
public:
    CaseMaker(std::mt19937_64& random, int rank) : random_(&random), rank_(rank) {}

    Arguments interpolation() { return resizing(0); }

    /// CUDA's kernels for these cannot be launched for an empty batch.
    Arguments antialiased() { return resizing(1); }

    Arguments resizing(std::int64_t least_batch) {
        const Sizes planes{between(least_batch, 3), between(1, 5)};
        const Sizes input = sizes(1, rank_ == 3 ? 5 : 9);
        Sizes output;
        Arguments scales;
        for (const std::int64_t size : input) {
            const double scale = static_cast<double>(between(3, 45)) / 10;
            const auto scaled = static_cast<std::int64_t>(static_cast<double>(size) * scale);
            output.push_back(std::max<std::int64_t>(scaled, 1));
            // On an axis that keeps its size, PyTorch's CPU and CUDA forwards disagree about a
            // scale.
            scales.push_back(flip() && output.back() != size && scaled > 0 ? c10::IValue(scale)
                                                                           : c10::IValue());
        }
        Arguments arguments{values(planes + output), output, planes + input, flip()};
        arguments.insert(arguments.end(), scales.begin(), scales.end());
        return arguments;
    }

    Arguments padding() {
        const Sizes planes = leading();
        const Sizes input = sizes(3, rank_ == 1 ? 30 : 9);
        Sizes output;
        Sizes padding;
        for (const std::int64_t size : input) {
            const Sizes pads{between(-1, std::min<std::int64_t>(size - 1, 4)), between(-1, 2)};
            padding = pads + padding;
            output.push_back(size + pads[0] + pads[1]);
        }
        return {values(planes + output), values(planes + input), padding};
    }

    Arguments adaptive_average() {
        const Sizes planes = leading(1);
        return {values(planes + sizes(1, 6)), values(planes + sizes(1, 9))};
    }

    Arguments average() {
        const Sizes size = sizes(1, 3);
        const Sizes stride = flip() ? sizes(1, 3) : Sizes{};
        const Sizes padding{between(0, size[0] / 2), between(0, size[1] / 2),
                            between(0, size[2] / 2)};
        const at::Tensor input = values(leading() + sizes(3, 9));
        const bool ceil_mode = flip();
        const at::Tensor output = at::avg_pool3d(input, size, stride, padding, ceil_mode);
        return {values(output.sizes().vec()),
                input,
                size,
                stride,
                padding,
                ceil_mode,
                flip(),
                flip() ? c10::IValue(between(1, 9)) : c10::IValue()};
    }

    Arguments convolution() {
        rank_ = static_cast<int>(between(1, 3));
        const std::int64_t groups = between(1, 2);
        const Sizes channels{groups * between(1, 3), between(1, 3)};
        const Sizes stride = sizes(1, 3);
        Sizes extra;
        for (const std::int64_t step : stride) {
            extra.push_back(between(0, step - 1));
        }
        return {values(Sizes{between(1, 3), channels[0]} + sizes(3, 6)),
                values(channels + sizes(1, 4)),
                flip() ? c10::IValue(values({groups * channels[1]})) : c10::IValue(),
                stride,
                sizes(0, 1),
                sizes(1, 2),
                true,
                extra,
                groups};
    }

    Arguments unpool() {
        const Sizes shape = leading() + sizes(1, 5);
        const Sizes plane = sizes(1, 6);
        Arguments arguments{values(shape), indices(shape, 0, c10::multiply_integers(plane)), plane};
        if (rank_ == 3) {
            arguments.insert(arguments.end(), {Sizes(3, 1), Sizes(3, 0)});
        }
        return arguments;
    }

    Arguments adaptive_max() {
        const Sizes planes = leading();
        const Sizes pooled = sizes(1, 5);
        const at::Tensor input = values(planes + sizes(1, 5));
        // CUDA's kernels rely on getting the indices of a real forward.
        const auto [maxima, winners] = rank_ == 2 ? at::adaptive_max_pool2d(input, pooled)
                                                  : at::adaptive_max_pool3d(input, pooled);
        return {values(planes + pooled), input, winners.contiguous()};
    }

    Arguments grid_sample() {
        const Sizes planes{between(1, 2), between(1, 5)};
        const Sizes output = sizes(1, 6);
        return {values(planes + output),
                values(planes + sizes(1, 7)),
                values({planes[0], output[0], output[1], 2}),
                between(0, 2),
                between(0, 2),
                flip(),
                c10::List<bool>({true, true})};
    }

    Arguments index_add() {
        rank_ = static_cast<int>(between(1, 3));
        const Sizes shape = sizes(1, flip() ? 5 : 40 / rank_);
        const std::int64_t dimension = between(0, rank_ - 1);
        Sizes source = shape;
        source[dimension] = between(0, 24);
        return {values(shape), dimension - (flip() ? rank_ : 0),
                indices({source[dimension]}, 0, shape[dimension]).to(flip() ? at::kInt : at::kLong),
                values(source), flip() ? 1.0 : -0.5};
    }

    Arguments scatter_add() {
        rank_ = static_cast<int>(between(1, 4));
        const Sizes shape = sizes(2, 5);
        const std::int64_t dimension = between(0, rank_ - 1);
        Sizes covered;
        Sizes source;
        for (std::int64_t at = 0; at < rank_; ++at) {
            covered.push_back(at == dimension ? between(0, 12) : shape[at] - between(0, 1));
            source.push_back(covered.back() + between(0, 1));
        }
        return {values(shape), dimension, indices(covered, 0, shape[dimension]), values(source)};
    }

    Arguments scatter_reduce() {
        Arguments arguments = scatter_add();
        if (const at::Tensor index = arguments[2].toTensor(); flip() && index.numel() > 0) {
            arguments[2] = index.slice(-1, 0, 1).expand(index.sizes());
        }
        arguments.insert(arguments.end(), {flip() ? "sum" : "mean", flip()});
        return arguments;
    }

    Arguments cumsum() {
        // One case in 8 has several groups of tiles.
        const std::int64_t length = between(1025, between(0, 7) == 0 ? 100'000 : 9000);
        return flip() ? Arguments{values({length}), 0, {}} : Arguments{values({1, length}), -1, {}};
    }

    Arguments embedding_bag() {
        const std::int64_t words = between(1, 5);
        const std::int64_t count = between(1, 40);
        const std::int64_t padding = between(-1, 0);
        const at::Tensor chosen = indices({count}, 0, words).contiguous();
        const at::Tensor starts = std::get<0>(indices({between(1, 20)}, 0, count).sort());
        starts[0].zero_();
        const auto [bags, bag_of, bag_sizes, winners] =
            at::_embedding_bag(values({words, between(1, 5)}), chosen, starts, false,
                               probe::embedding_bag_max_mode, false, {}, false, padding);
        winners.masked_fill_(bag_sizes.eq(0).unsqueeze(1), -1);  // As CUDA's forward leaves them.
        return {
            values(bags.sizes().vec()),    chosen, starts, bag_of, bag_sizes, winners, words, false,
            probe::embedding_bag_max_mode, false,  {},     padding};
    }

    Arguments ctc_loss() {
        rank_ = static_cast<int>(between(1, 4));
        const std::int64_t classes = between(2, 4);
        const bool has_blank_first = flip();
        const Sizes frames = sizes(1, 12);
        Sizes lengths = sizes(0, 5);
        lengths.back() = std::max<std::int64_t>(lengths.back(), 1);
        const Sizes shape = flip() ? Sizes{rank_, 6} : Sizes{c10::sum_integers(lengths)};
        const at::Tensor targets = indices(shape, 0, classes - 1).add(has_blank_first ? 1 : 0);
        const at::Tensor scores = values({12, rank_, classes}).log_softmax(2);
        const std::int64_t blank = has_blank_first ? 0 : classes - 1;
        const auto [losses, paths] = at::_ctc_loss(scores, targets, frames, lengths, blank, true);
        return {values({rank_}), scores, targets, frames, lengths, losses, paths, blank, true};
    }

    Arguments roi_align() {
        const Sizes image{between(1, 2), between(1, 5), between(1, 9), between(1, 9)};
        const std::int64_t count = between(1, 6);
        // In eighths, which every type holds exactly. Some boxes reach beyond the image.
        const at::Tensor corners = indices({count, 2}, -16, 80);
        const at::Tensor boxes = at::cat({indices({count, 1}, 0, image[0]).mul(8), corners,
                                          corners.add(indices({count, 2}, 0, 80))},
                                         1);
        const Sizes bins{1 << between(0, 2), between(1, 3)};
        return {values(Sizes{count, image[1]} + bins),
                boxes.to(at::kDouble).div(8),
                flip() ? 1.0 : 0.5,
                bins[0],
                bins[1],
                image[0],
                image[1],
                image[2],
                image[3],
                between(-1, 3),
                flip()};
    }

    Arguments index_put() {
        rank_ = static_cast<int>(between(1, 4));
        const Sizes shape = sizes(1, 5);
        const std::int64_t count = between(0, 9);
        const std::int64_t surely_indexed = between(0, rank_ - 1);
        std::vector<at::Tensor> list(between(surely_indexed + 1, rank_));
        for (std::int64_t at = 0; at < std::ssize(list); ++at) {
            if (at == surely_indexed || between(0, 2) == 0) {
                list[at] = indices(flip() ? Sizes{count} : Sizes{2, 1}, -shape[at], shape[at]);
            } else if (flip()) {  // A mask that picks one position broadcasts with the others.
                list[at] = at::zeros({shape[at]}, at::kBool);
                list[at][between(0, shape[at] - 1)].fill_(true);
            }
        }
        const at::Tensor self = values(shape);
        Sizes picked = self.index(index_list(list).toOptionalTensorList()).sizes().vec();
        if (between(0, 3) == 0) {
            picked.front() = 1;
        }
        return {self, index_list(list), values(picked), flip()};
    }

    Arguments nll_loss() {
        const std::int64_t classes = between(1, 4);
        // One case in 40 is large enough to have several thread blocks for each sample.
        const Sizes plane = between(0, 39) == 0 ? Sizes{520, 515} : sizes(1, 40);
        const std::int64_t batch = between(1, 4);
        const std::int64_t ignored = flip() ? -100 : classes;
        const at::Tensor target = indices(Sizes{batch} + plane, 0, classes + 1);
        target.masked_fill_(target.eq(classes), ignored).select(0, 0).select(0, 0).fill_(0);
        // Small weights keep the largest sums within float16.
        return {values(Sizes{batch, classes} + plane).uniform_(-1, 0), target,
                plane[0] > 40 || flip() ? c10::IValue(values({classes}).uniform_(0.01, 0.05))
                                        : c10::IValue(),
                between(1, 2), ignored};
    }

private:
    std::int64_t between(std::int64_t least, std::int64_t most) {
        return least + static_cast<std::int64_t>((*random_)() % (most - least + 1));
    }

    bool flip() { return between(0, 1) == 1; }

    Sizes sizes(std::int64_t least, std::int64_t most) {
        Sizes drawn(rank_);
        std::ranges::generate(drawn, [&] { return between(least, most); });
        return drawn;
    }

    /// Draws the leading sizes: the channels, with or without a batch before them.
    Sizes leading(std::int64_t least_batch = 0) {
        return flip() ? Sizes{between(1, 5)} : Sizes{between(least_batch, 3), between(1, 5)};
    }

    /// Makes an empty tensor, sometimes with permuted strides or with gaps between its elements.
    at::Tensor strided(const Sizes& shape, c10::ScalarType type) {
        std::vector<std::size_t> order(shape.size());
        std::iota(order.rbegin(), order.rend(), 0);
        if (flip()) {
            std::ranges::shuffle(order, *random_);
        }
        Sizes strides(shape.size());
        std::int64_t stride = between(0, 3) == 0 ? 2 : 1;
        for (const std::size_t dimension : order) {
            strides[dimension] = stride;
            stride *= std::max<std::int64_t>(shape[dimension], 1);
        }
        return at::empty_strided(shape, strides, type);
    }

    at::Tensor values(const Sizes& shape) { return strided(shape, at::kDouble).normal_(); }

    at::Tensor indices(const Sizes& shape, std::int64_t least, std::int64_t end) {
        return strided(shape, at::kLong).random_(least, end);
    }

    std::mt19937_64* random_;
    int rank_;
};

}  // namespace

KernelCase random_case(const std::string& op, std::mt19937_64& random) {
    static const std::map<std::string, Arguments (CaseMaker::*)()> families{
        {"_aa_backward", &CaseMaker::antialiased},  // It sorts before "upsample_".
        {"upsample_", &CaseMaker::interpolation},
        {"_pad", &CaseMaker::padding},
        {"adaptive_avg", &CaseMaker::adaptive_average},
        {"::avg_pool", &CaseMaker::average},
        {"convolution", &CaseMaker::convolution},
        {"unpool", &CaseMaker::unpool},
        {"adaptive_max", &CaseMaker::adaptive_max},
        {"grid_sampler", &CaseMaker::grid_sample},
        {"index_add", &CaseMaker::index_add},
        {"scatter_add", &CaseMaker::scatter_add},
        {"index_put", &CaseMaker::index_put},
        {"nll_loss", &CaseMaker::nll_loss},
        {"scatter_reduce", &CaseMaker::scatter_reduce},
        {"cumsum", &CaseMaker::cumsum},
        {"embedding_bag", &CaseMaker::embedding_bag},
        {"ctc_loss", &CaseMaker::ctc_loss},
        {"roi_align", &CaseMaker::roi_align}};
    const std::size_t digit = op.find_first_of("123");
    CaseMaker maker(random, digit == std::string::npos ? 0 : op[digit] - '0');
    for (const auto& [part, make] : families) {
        if (op.find(part) != std::string::npos) {
            return {op, (maker.*make)()};
        }
    }
    throw std::invalid_argument("No test cases for " + op);
}

}  // namespace twinrun::test

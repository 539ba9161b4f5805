// The backward of torchvision's roi_align, which races wherever samples share a pixel.

#include <ATen/OpMathType.h>
#include <ATen/ops/empty.h>

#include <bit>

#include "core/probe/read/devices.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"
#include "kernels/scatter/box_taps.h"

namespace twinrun::probe {
namespace {

/// The list of taps is made for a part of the boxes at a time, to bound its memory.
constexpr std::int64_t most_samples_at_once = 1 << 20;

/// A bound on the samples in any one bin. Unless their number is given, a GPU is waited for.
double most_samples_a_bin(const kernels::BoxSampling& sampling, const at::Tensor& boxes) {
    if (sampling.samples_a_side > 0) {
        return std::pow(static_cast<double>(sampling.samples_a_side), 2);
    }
    const at::Tensor corners = boxes.to(at::kCPU, at::kDouble).mul(sampling.scale);
    // With a margin, because the kernel may compute in float32.
    const auto samples = [&](std::int64_t first, std::int64_t bins) {
        return corners.select(1, first + 2)
            .sub(corners.select(1, first))
            .div(bins)
            .add(0.01)
            .ceil()
            .clamp_min(1);
    };
    return samples(1, sampling.bins_across)
        .mul(samples(2, sampling.bins_down))
        .max()
        .item<double>();
}

}  // namespace

Results roi_align_backward(KernelCall& call) {
    const at::Tensor& gradient = call.tensor(0);
    const auto number = [&](std::size_t argument) { return call.arguments[argument].toInt(); };
    const auto type = floating_type_of(gradient.scalar_type());
    const at::Tensor boxes = call.tensor(1).contiguous();
    if (!type || !is_like(boxes, gradient) || boxes.dim() != 2 || boxes.size(1) != 5 ||
        gradient.numel() == 0 ||
        gradient.sizes() != Sizes{boxes.size(0), number(6), number(3), number(4)}) {
        return {};
    }
    kernels::BoxSampling sampling{.scale = call.arguments[2].toDouble(),
                                  .is_aligned = call.arguments[10].toBool(),
                                  .images = number(5),
                                  .height = number(7),
                                  .width = number(8),
                                  .bins_down = number(3),
                                  .bins_across = number(4),
                                  .samples_a_side = number(9)};
    if (sampling.samples_a_side <= 0 && is_capturing(gradient.device())) {
        return {};  // A CUDA graph cannot wait for the sizes of its boxes.
    }
    const double samples = most_samples_a_bin(sampling, boxes);
    if (std::isnan(samples) || samples > most_samples_at_once) {
        return {};
    }
    sampling.sample_bits =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(samples) - 1));
    const std::int64_t samples_a_box = (sampling.bins_down * sampling.bins_across)
                                       << sampling.sample_bits;
    const std::int64_t boxes_a_part =
        std::max<std::int64_t>(1, most_samples_at_once / samples_a_box);

    // With the channels innermost, one entry of the list moves a whole vector.
    const at::Tensor sums =
        gradient.new_zeros({sampling.images, sampling.height, sampling.width, number(6)});
    for (std::int64_t first = 0; first < boxes.size(0); first += boxes_a_part) {
        const at::Tensor part = boxes.slice(0, first, first + boxes_a_part);
        const std::int64_t count = part.size(0) * samples_a_box;
        const at::Tensor index = at::empty({1, 4 * count, 1}, gradient.options().dtype(at::kLong));
        const at::Tensor weights =
            index.new_empty(index.sizes(), at::toOpMathType(gradient.scalar_type()));
        kernels::find_box_taps(call.executor, sampling, *type, part.const_data_ptr(), count,
                               index.mutable_data_ptr(), weights.mutable_data_ptr());
        const at::Tensor values =
            gradient.slice(0, first, first + boxes_a_part).movedim(1, 3).contiguous();
        scatter_into(call, sums, 0, 3,
                     {.index = index,
                      .values = as_lists(values, 0, 3),
                      .weights = weights,
                      .fanout_bits = sampling.sample_bits + 2});
    }
    return {sums.movedim(3, 1).contiguous()};
}

}  // namespace twinrun::probe

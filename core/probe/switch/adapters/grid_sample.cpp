// The backward of 2-d grid_sample. Only the image's gradient is a scatter. Each cell of the grid's
// gradient has one writer and cannot race, so PyTorch computes that.

#include <ATen/OpMathType.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/grid_sampler_2d_backward.h>
#include <ATen/ops/zeros.h>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"
#include "core/probe/switch/deterministic_settings.h"
#include "kernels/scatter/grid_taps.h"

namespace twinrun::probe {

Results grid_sampler_2d_backward(KernelCall& call) {
    const at::Tensor& gradient = call.tensor(0);
    const at::Tensor& image = call.tensor(1);
    const at::Tensor& grid = call.tensor(2);
    const std::int64_t filter = call.arguments[3].toInt();
    const std::int64_t border = call.arguments[4].toInt();
    const bool align_corners = call.arguments[5].toBool();
    const auto type = floating_type_of(image.scalar_type());
    const bool image_needs_gradient = call.arguments[6].toBoolList().get(0);
    if (!type || (!image_needs_gradient && call.schedule.order != kernels::Order::deterministic) ||
        !is_like(gradient, image) || !is_like(grid, image) || image.dim() != 4 || grid.dim() != 4 ||
        grid.size(0) != image.size(0) || grid.size(3) != 2 ||
        gradient.sizes() !=
            c10::IntArrayRef{image.size(0), image.size(1), grid.size(1), grid.size(2)} ||
        filter < 0 || filter > 2 || border < 0 || border > 2) {
        return {};
    }
    const at::Tensor grid_gradient = [&] {
        const WithoutDeterminismCheck unchecked(image.device());
        return std::get<1>(at::grid_sampler_2d_backward(gradient, image, grid, filter, border,
                                                        align_corners, {false, true}));
    }();
    if (!image_needs_gradient) {
        return {at::Tensor(), grid_gradient};
    }

    const kernels::GridSampling sampling{static_cast<kernels::GridFilter>(filter),
                                         static_cast<kernels::GridBorder>(border), align_corners,
                                         image.size(2), image.size(3)};
    const std::array<std::int64_t, 3> lists{
        grid.size(0), (grid.size(1) * grid.size(2)) << sampling.fanout_bits(), 1};
    const at::Tensor index = at::empty(lists, image.options().dtype(at::kLong));
    const at::Tensor weights =
        at::empty(lists, image.options().dtype(at::toOpMathType(image.scalar_type())));
    const at::Tensor points = grid.contiguous();
    kernels::find_grid_taps(call.executor, sampling, *type, points.const_data_ptr(),
                            points.numel() / 2, index.mutable_data_ptr(),
                            weights.mutable_data_ptr());

    // With the channels innermost, one entry of the list moves a whole vector.
    const at::Tensor sums =
        at::zeros({image.size(0), image.size(2), image.size(3), image.size(1)}, image.options());
    scatter_into(call, sums, 1, 3,
                 {.index = index,
                  .values = as_lists(gradient.movedim(1, 3).contiguous(), 1, 3),
                  .weights = weights,
                  .fanout_bits = sampling.fanout_bits()});
    return {sums.movedim(3, 1).contiguous(), grid_gradient};
}

Results cudnn_grid_sampler_backward(KernelCall& call) {
    // cuDNN does bilinear sampling with zeros outside and aligned corners, and nothing else.
    const std::array<c10::IValue, 7> arguments{call.arguments[2],
                                               call.arguments[0],
                                               call.arguments[1],
                                               0,
                                               0,
                                               true,
                                               c10::List<bool>({true, true})};
    KernelCall general{arguments, call.executor, call.schedule};
    return grid_sampler_2d_backward(general);
}

}  // namespace twinrun::probe

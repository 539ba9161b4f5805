// The spatial nll_loss. On CUDA each thread block sums a piece of the image, and the blocks race to
// add their pieces to the total. Here the same pieces are scattered into one cell.

#include <ATen/OpMathType.h>
#include <ATen/core/Reduction.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"
#include "kernels/scatter/nll_pieces.h"

namespace twinrun::probe {

Results nll_loss2d_forward(KernelCall& call) {
    const at::Tensor& input = call.tensor(0);
    const at::Tensor& target = call.tensor(1);
    const at::Tensor weight = optional_tensor(call.arguments[2]);
    const std::int64_t reduction = call.arguments[3].toInt();
    const std::int64_t ignored = call.arguments[4].toInt();
    const auto type = floating_type_of(input.scalar_type());
    if (!type || reduction == at::Reduction::None || input.dim() != 4 || input.numel() == 0 ||
        target.scalar_type() != at::kLong || target.device() != input.device() ||
        target.sizes() != c10::IntArrayRef{input.size(0), input.size(2), input.size(3)} ||
        (weight.defined() && (!is_like(weight, input) || weight.numel() != input.size(1)))) {
        return {};
    }
    const at::Tensor scores = input.contiguous();
    const at::Tensor targets = target.contiguous();
    const at::Tensor weights = weight.defined() ? weight.contiguous() : weight;
    const kernels::SpatialLoss loss{scores.const_data_ptr(),
                                    targets.const_data_ptr<std::int64_t>(),
                                    weights.defined() ? weights.const_data_ptr() : nullptr,
                                    input.size(0),
                                    input.size(1),
                                    input.size(2) * input.size(3),
                                    ignored};
    const std::int64_t count = loss.samples * loss.pieces_a_sample();
    at::Tensor pieces =
        at::empty({1, count, 3}, input.options().dtype(at::toOpMathType(input.scalar_type())));
    kernels::sum_loss_pieces(call.executor, *type, loss, pieces.mutable_data_ptr());
    if (call.executor.is_cuda() || pieces.select(2, 2).any().item<bool>()) {
        check_range(targets.masked_fill(targets.eq(ignored), 0), 0, loss.classes);
    }
    pieces = pieces.slice(2, 0, 2);

    // CUDA adds the pieces in the input's type. The deterministic order need not imitate that, and
    // keeps the wider type.
    if (call.schedule.order != kernels::Order::deterministic) {
        pieces = pieces.to(input.scalar_type());
    }
    const at::Tensor sums = at::zeros({2}, pieces.options());
    scatter_into(call, sums, 0, 0, {at::zeros({1, count, 1}, targets.options()), pieces});
    const at::Tensor result = reduction == at::Reduction::Mean ? sums[0].div(sums[1]) : sums[0];
    return {result.to(input.scalar_type(), false, true),
            sums[1].to(input.scalar_type(), false, true)};
}

}  // namespace twinrun::probe

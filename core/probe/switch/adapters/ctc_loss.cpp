// The backward of the CTC loss. A class's gradient at a frame is its probability, less the share of
// all paths that are then in one of its states. Labels that a target repeats race to subtract
// theirs.
//
// A target of n labels has 2n + 1 states: its labels, with blanks before, between and after them.

#include <ATen/ops/_ctc_loss.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"

namespace twinrun::probe {
namespace {

Sizes lengths_in(const c10::IValue& argument) {
    if (!argument.isTensor()) {
        return argument.toIntVector();
    }
    const at::Tensor lengths = argument.toTensor().to(at::kCPU, at::kLong).contiguous();
    const auto* const first = lengths.const_data_ptr<std::int64_t>();
    return {first, first + lengths.numel()};
}

/// Has a row of `width` places for each sample, which counts down to 0 and then stays there.
at::Tensor counting_down_from(const at::Tensor& first, std::int64_t width) {
    return first.unsqueeze(1).sub(at::arange(width, first.options())).clamp_min_(0);
}

/// Samples × labels. The entries beyond a target's length are arbitrary labels.
at::Tensor padded_labels(const at::Tensor& targets, const at::Tensor& lengths, std::int64_t width) {
    const at::Tensor starts =
        targets.dim() == 1 ? lengths.cumsum(0).sub(lengths)
                           : at::arange(lengths.size(0), lengths.options()).mul(targets.size(1));
    const at::Tensor places = starts.unsqueeze(1).add(at::arange(width, lengths.options()));
    return targets.to(lengths.options()).flatten().take(places.clamp_max(targets.numel() - 1));
}

}  // namespace

Results ctc_loss_backward(KernelCall& call) {
    const at::Tensor& scores = call.tensor(1);  // Frames × samples × classes.
    const at::Tensor& losses = call.tensor(5);
    const at::Tensor& forward = call.tensor(6);  // Samples × frames × states.
    const std::int64_t blank = call.arguments[7].toInt();
    if ((scores.scalar_type() != at::kFloat && scores.scalar_type() != at::kDouble) ||
        scores.dim() != 3 || scores.numel() == 0 || forward.dim() != 3 || forward.size(2) < 3 ||
        call.tensor(2).numel() == 0) {
        return {};
    }
    const std::int64_t frames = scores.size(0);
    const std::int64_t samples = scores.size(1);
    const std::int64_t states = forward.size(2);
    const Sizes frame_counts = lengths_in(call.arguments[3]);
    const Sizes label_counts = lengths_in(call.arguments[4]);
    const auto on_device = [&](const Sizes& counts) {
        return at::tensor(counts, at::kLong).to(scores.device(), /*non_blocking=*/true);
    };
    const at::Tensor frame_ends = on_device(frame_counts);
    const at::Tensor label_ends = on_device(label_counts);
    const auto is_beyond = [&](const at::Tensor& ends, std::int64_t width) {
        return at::arange(width, ends.options()).ge(ends.unsqueeze(1));
    };
    const at::Tensor labels = padded_labels(call.tensor(2), label_ends, states / 2)
                                  .masked_fill_(is_beyond(label_ends, states / 2), blank);

    // The paths from a state to the end are those that lead to it in the problem that runs
    // backwards, so PyTorch's forward, which does not race, finds them too.
    const at::Tensor frames_reversed = counting_down_from(frame_ends.sub(1), frames);
    const at::Tensor sample_numbers = at::arange(samples, frame_ends.options()).unsqueeze(1);
    const at::Tensor scores_reversed =
        scores.flatten(0, 1)
            .index_select(0, frames_reversed.mul(samples).add_(sample_numbers).t().flatten())
            .view(scores.sizes());
    const at::Tensor reversed = std::get<1>(at::_ctc_loss(
        scores_reversed, labels.gather(1, counting_down_from(label_ends.sub(1), states / 2)),
        frame_counts, label_counts, blank));
    const at::Tensor states_reversed =
        counting_down_from(label_ends.mul(2), states).unsqueeze(1).expand(forward.sizes());
    const at::Tensor backward =
        reversed.flatten(0, 1)
            .index_select(0, frames_reversed.add(sample_numbers, frames).flatten())
            .view({samples, frames, -1})
            .gather(2, states_reversed);

    const at::Tensor classes = labels.new_full({samples, states}, blank);
    classes.slice(1, 1, states, 2).copy_(labels);
    const at::Tensor shares =
        backward.add_(forward)
            .add_(losses.view({samples, 1, 1}))
            .sub_(scores.transpose(0, 1).gather(2, classes.unsqueeze(1).expand(forward.sizes())));
    const at::Tensor is_padding = is_beyond(frame_ends, frames).unsqueeze(2);
    // Shares too small to count are left out, since exp is slow where it underflows.
    const at::Tensor is_unused =
        shares.lt(-80)
            .logical_or_(is_padding)
            .logical_or_(is_beyond(label_ends.mul(2).add(1), states).unsqueeze(1));
    shares.masked_fill_(is_unused, 0).exp_().masked_fill_(is_unused, 0);

    const at::Tensor result = scores.contiguous().exp();
    result.select(2, blank).sub_(shares.slice(2, 0, states, 2).sum(2).t());
    scatter_into(call, result.permute({1, 2, 0}), 1, 2,
                 {.index = labels.unsqueeze(2),
                  .values = shares.slice(2, 1, states, 2).transpose(1, 2),
                  .weight = -1});

    // A target that does not fit its frames has an infinite loss, and no gradient.
    const at::Tensor is_impossible = losses.isinf();
    const at::Tensor is_zero = call.arguments[8].toBool()
                                   ? is_padding.logical_or(is_impossible.view({samples, 1, 1}))
                                   : is_padding;
    result.mul_(call.tensor(0).masked_fill(is_impossible, std::nan("")).view({1, samples, 1}));
    return {result.masked_fill_(is_zero.transpose(0, 1), 0)};
}

}  // namespace twinrun::probe

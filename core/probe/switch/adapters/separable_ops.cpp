// The backward of interpolation, padding and average pooling.

#include <ATen/ops/empty.h>

#include <algorithm>

#include "core/probe/switch/adapters/separable_problem.h"

namespace twinrun::probe {
namespace {

using kernels::AxisMap;
using MakeAxis =
    std::function<AxisMap(std::size_t axis, std::int64_t input_size, std::int64_t output_size)>;

/// Computes the gradient of the forward op's input. The call's first argument is the gradient of
/// its output.
Results backward(const KernelCall& call, c10::IntArrayRef input_sizes, std::size_t rank,
                 at::MemoryFormat format, const MakeAxis& make_axis) {
    const at::Tensor& gradient = call.tensor(0);
    const std::int64_t leading = gradient.dim() - static_cast<std::int64_t>(rank);
    if (!floating_type_of(gradient.scalar_type()) || leading < 1 || leading > 2 ||
        std::ssize(input_sizes) != gradient.dim() ||
        input_sizes.slice(0, leading) != gradient.sizes().slice(0, leading) ||
        !all_positive(input_sizes.slice(leading)) ||
        !all_positive(gradient.sizes().slice(leading))) {
        return {};
    }
    const at::Tensor result = at::empty(input_sizes, gradient.options(), format);
    kernels::SeparableProblem problem = problem_without_axes(gradient, result, leading);
    for (std::int64_t at = leading; at < gradient.dim(); ++at) {
        AxisMap map = make_axis(at - leading, input_sizes[at], gradient.size(at));
        if (map.sources != gradient.size(at)) {
            return {};
        }
        problem.axes[3 - gradient.dim() + at] = {std::move(map), gradient.stride(at),
                                                 result.stride(at)};
    }
    kernels::apply_separable(call.executor, call.schedule, problem);
    return {result};
}

/// For the ops whose second argument is the forward's input.
Results backward(const KernelCall& call, std::size_t rank, const MakeAxis& make_axis) {
    const at::Tensor& input = call.tensor(1);
    return backward(call, input.sizes(), rank, input.suggest_memory_format(), make_axis);
}

AxisMap adaptive_axis(std::size_t /*axis*/, std::int64_t input, std::int64_t output) {
    return kernels::adaptive_average_axis(input, output);
}

}  // namespace

Results interpolation_backward(kernels::Filter filter, const KernelCall& call) {
    const at::Tensor& gradient = call.tensor(0);
    const Sizes output_size = call.arguments[1].toIntVector();
    const Sizes input_size = call.arguments[2].toIntVector();
    const std::size_t rank = call.arguments.size() - 4;
    const bool is_copy = gradient.sizes() == input_size;
    if (is_copy || input_size.size() != rank + 2 || gradient.sizes().size() != rank + 2 ||
        gradient.sizes().slice(2) != output_size) {
        return {};
    }
    const bool linear = filter == kernels::Filter::linear;
    return backward(call, input_size, rank,
                    linear ? gradient.suggest_memory_format() : at::MemoryFormat::Contiguous,
                    [&](std::size_t axis, std::int64_t input, std::int64_t output) {
                        // PyTorch's linear forward on the CPU copies an axis that keeps its size,
                        // whatever the scale factor, and a backward must match its forward.
                        const bool is_copied = linear && gradient.is_cpu() && input == output;
                        const auto scale = is_copied
                                               ? std::nullopt
                                               : call.arguments[4 + axis].toOptional<double>();
                        return kernels::interpolation_axis(
                            filter, {input, output, call.arguments[3].toBool(), scale},
                            element_type_of(gradient.scalar_type()));
                    });
}

Results antialiased_backward(kernels::Filter filter, const KernelCall& call) {
    const at::Tensor& gradient = call.tensor(0);
    const Sizes input_size = call.arguments[2].toIntVector();
    if (gradient.sizes() == input_size || gradient.dim() != 4 ||
        gradient.sizes().slice(2) != call.arguments[1].toIntVector()) {
        return {};
    }
    return backward(call, input_size, 2, at::MemoryFormat::Contiguous,
                    [&](std::size_t axis, std::int64_t input, std::int64_t output) {
                        return kernels::antialiased_axis(
                            filter,
                            {input, output, call.arguments[3].toBool(),
                             call.arguments[4 + axis].toOptional<double>()},
                            element_type_of(gradient.scalar_type()));
                    });
}

Results padding_backward(kernels::Border border, const KernelCall& call) {
    const Sizes padding = call.arguments[2].toIntVector();  // The last axis comes first.
    const std::size_t rank = padding.size() / 2;
    if (rank < 1 || rank > 3 || padding.size() % 2 != 0) {
        return {};
    }
    return backward(call, rank, [&](std::size_t axis, std::int64_t input, std::int64_t /*output*/) {
        const std::int64_t before = padding[2 * (rank - 1 - axis)];
        const std::int64_t after = padding[2 * (rank - 1 - axis) + 1];
        const bool fits = border == kernels::Border::replicate || std::max(before, after) < input;
        return fits ? kernels::padding_axis(border, input, before, after) : AxisMap{};
    });
}

Results adaptive_avg_pool2d_backward(KernelCall& call) {
    call.emulate_only_if(call.tensor(1).suggest_memory_format() != at::MemoryFormat::ChannelsLast);
    return backward(call, 2, adaptive_axis);
}

Results adaptive_avg_pool3d_backward(KernelCall& call) {
    return backward(call, 3, adaptive_axis);
}

Results avg_pool3d_backward(KernelCall& call) {
    const Sizes size = values_by_axis(call.arguments[2], 3);
    const Sizes stride =
        call.arguments[3].toIntList().empty() ? size : values_by_axis(call.arguments[3], 3);
    const Sizes padding = values_by_axis(call.arguments[4], 3);
    const auto divisor = call.arguments[7].toOptional<std::int64_t>();
    if (size.empty() || stride.empty() || padding.empty() || divisor == 0) {
        return {};
    }
    call.emulate_only_if(stride != Sizes(3, 1) || padding != Sizes(3, 0));
    return backward(call, 3, [&](std::size_t axis, std::int64_t input, std::int64_t output) {
        std::optional<double> share;  // The first axis takes all of a given divisor.
        if (divisor) {
            share = axis == 0 ? *divisor : 1;
        }
        return kernels::average_axis(input, output, {size[axis], stride[axis], padding[axis]},
                                     call.arguments[6].toBool(), share);
    });
}

}  // namespace twinrun::probe

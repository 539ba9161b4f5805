// A transposed convolution: PyTorch's matrix product gives each input pixel's window of results,
// and col2im adds the windows where they overlap. Only the second half can race.

#include <ATen/Context.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mkldnn_convolution.h>

#include "core/probe/switch/adapters/separable_problem.h"
#include "kernels/device/bits.h"

namespace twinrun::probe {
namespace {

/// The windows take many times the memory of the input, so a large batch is done in parts. On a CPU
/// a part fits the cache, and on a GPU it is large enough to be worth its kernel launches.
std::int64_t most_window_elements(const kernels::Executor& executor) {
    return executor.is_cuda() ? 1 << 27 : 1 << 20;
}

struct Geometry {
    std::vector<kernels::Window> windows;
    Sizes result_sizes;
};

/// Returns nothing if the sizes do not fit together, or if there is nothing to compute.
std::optional<Geometry> geometry_of(const KernelCall& call) {
    const at::Tensor& input = call.tensor(0);
    const at::Tensor& weight = call.tensor(1);
    const std::int64_t groups = call.arguments[8].toInt();
    if (input.dim() < 3 || input.dim() > 5 || weight.dim() != input.dim() || input.numel() == 0 ||
        weight.numel() == 0 || groups < 1 || input.size(1) != weight.size(0) ||
        weight.size(0) % groups != 0) {
        return std::nullopt;
    }
    const std::int64_t rank = input.dim() - 2;
    const Sizes stride = values_by_axis(call.arguments[3], rank);
    const Sizes padding = values_by_axis(call.arguments[4], rank);
    const Sizes dilation = values_by_axis(call.arguments[5], rank);
    const Sizes output_padding = values_by_axis(call.arguments[7], rank);
    if (stride.empty() || padding.empty() || dilation.empty() || output_padding.empty()) {
        return std::nullopt;
    }
    Geometry geometry{.result_sizes = {input.size(0), weight.size(1) * groups}};
    for (std::int64_t axis = 0; axis < rank; ++axis) {
        const kernels::Window window{weight.size(2 + axis), stride[axis], padding[axis],
                                     dilation[axis]};
        if (window.stride < 1 || window.dilation < 1 || window.padding < 0 ||
            output_padding[axis] < 0 ||
            output_padding[axis] >= std::max(window.stride, window.dilation)) {
            return std::nullopt;
        }
        geometry.windows.push_back(window);
        geometry.result_sizes.push_back((input.size(2 + axis) - 1) * window.stride -
                                        2 * window.padding + (window.size - 1) * window.dilation +
                                        output_padding[axis] + 1);
    }
    return all_positive(geometry.result_sizes) ? std::optional(geometry) : std::nullopt;
}

/// Makes the windows: samples × channels × window sizes… × input sizes….
class WindowMaker {
public:
    WindowMaker(const at::Tensor& weight, std::int64_t groups)
        : window_sizes_(weight.sizes().slice(2).vec()),
          by_onednn_(weight.is_cpu() && weight.scalar_type() == at::kFloat && groups == 1 &&
                     at::hasMKLDNN() && at::globalContext().userEnabledMkldnn()),
          matrix_((by_onednn_ ? weight.movedim(1, -1) : weight)
                      .reshape({groups, weight.size(0) / groups, -1})
                      .transpose(1, 2)
                      .contiguous()) {}

    at::Tensor operator()(const at::Tensor& input) const {
        const at::Tensor pixels = input.flatten(2);
        Sizes rows = window_sizes_;
        rows.insert(by_onednn_ ? rows.end() : rows.begin(), -1);
        const at::Tensor product =
            by_onednn_ ? convolve(pixels)
                       : matrix_.matmul(pixels.unflatten(1, {matrix_.size(0), -1})).flatten(1, 2);
        const at::Tensor windows = product.unflatten(2, input.sizes().slice(2)).unflatten(1, rows);
        return by_onednn_ ? windows.movedim(std::ssize(rows), 1) : windows;
    }

private:
    /// The product as a 1 × 1 convolution with the channels innermost. On AMD's CPUs oneDNN does
    /// that twice as fast as MKL does the product, and col2im vectorises along the channels.
    [[nodiscard]] at::Tensor convolve(const at::Tensor& pixels) const {
        return at::mkldnn_convolution(
                   pixels.unsqueeze(2).contiguous(at::MemoryFormat::ChannelsLast),
                   matrix_.view({-1, matrix_.size(2), 1, 1}), {}, {0, 0}, {1, 1}, {1, 1}, 1)
            .squeeze(2);
    }

    Sizes window_sizes_;
    bool by_onednn_;
    at::Tensor matrix_;
};

void col2im(const KernelCall& call, std::int64_t part, const Geometry& geometry,
            const at::Tensor& windows, const at::Tensor& result) {
    const std::int64_t rank = std::ssize(geometry.windows);
    kernels::SeparableProblem problem = problem_without_axes(windows, result, 2);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
        const kernels::Window& window = geometry.windows[axis];
        problem.axes[3 - rank + axis] = {.map = kernels::col2im_axis(windows.size(2 + rank + axis),
                                                                     result.size(2 + axis), window),
                                         .source_stride = windows.stride(2 + rank + axis),
                                         .cell_stride = result.stride(2 + axis),
                                         .runs = window.size,
                                         .run_stride = windows.stride(2 + axis)};
    }
    kernels::apply_separable(
        call.executor, {call.schedule.order, kernels::draw(call.schedule.seed, part)}, problem);
}

}  // namespace

Results transposed_convolution(KernelCall& call) {
    const at::Tensor& input = call.tensor(0);
    const at::Tensor& weight = call.tensor(1);
    const at::Tensor bias = optional_tensor(call.arguments[2]);
    const auto geometry = call.arguments[6].toBool() ? geometry_of(call) : std::nullopt;
    if (!geometry || !floating_type_of(input.scalar_type()) || !is_like(weight, input) ||
        (bias.defined() &&
         (!is_like(bias, input) || bias.sizes() != Sizes{geometry->result_sizes[1]}))) {
        return {};
    }
    const WindowMaker windows_of(weight, call.arguments[8].toInt());
    const std::int64_t elements_a_sample =
        input[0][0].numel() * weight[0][0].numel() * geometry->result_sizes[1];
    const std::int64_t samples_a_part =
        std::max<std::int64_t>(1, most_window_elements(call.executor) / elements_a_sample);

    constexpr auto channels_last = at::MemoryFormat::ChannelsLast;
    const bool keeps_channels_last = input.suggest_memory_format() == channels_last ||
                                     weight.suggest_memory_format() == channels_last;
    const at::Tensor result =
        at::empty(geometry->result_sizes, input.options(),
                  keeps_channels_last ? channels_last : at::MemoryFormat::Contiguous);
    for (std::int64_t first = 0; first < input.size(0); first += samples_a_part) {
        const at::Tensor windows = windows_of(input.slice(0, first, first + samples_a_part));
        const at::Tensor part = result.slice(0, first, first + samples_a_part);
        // The sums take the memory layout of the windows, as writing across planes misses the
        // cache.
        const at::Tensor sums =
            windows.stride(1) == 1 && part.stride(1) != 1
                ? at::empty(part.movedim(1, -1).sizes(), part.options()).movedim(-1, 1)
                : part;
        col2im(call, first, *geometry, windows, sums);
        if (bias.defined()) {
            sums.movedim(1, -1).add_(bias);
        }
        part.copy_(sums);  // Nothing to do if they are one tensor.
    }
    return {result};
}

}  // namespace twinrun::probe

// A convolution of any rank and its two gradients, each as products over strided views of a padded
// image. A transposed convolution is the same three with their roles exchanged.
//
// A result's terms are in the order of channel and tap, or for a weight of sample and position.

#include <numeric>

#include "core/probe/portable/contraction.h"
#include "core/probe/portable/evaluation.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/separable_problem.h"

namespace twinrun::probe::portable {
namespace {

using kernels::portable::Product;

/// One spatial axis, in the terms of the convolution that is not transposed.
struct ConvolutionAxis {
    std::int64_t inputs;
    std::int64_t outputs;
    std::int64_t taps;
    std::int64_t stride;
    std::int64_t padding;
    std::int64_t dilation;

    [[nodiscard]] std::int64_t reach() const { return (taps - 1) * dilation; }
    [[nodiscard]] bool skips_inputs() const {
        return taps < stride || std::gcd(stride, dilation) > 1;
    }
};

/// The inputs whose positions leave one remainder by the stride all get the same taps.
struct AxisPhase {
    std::int64_t first_input;
    std::int64_t inputs;
    std::int64_t first_tap = 0;
    std::int64_t taps = 0;
    std::int64_t tap_step;
    std::int64_t first_output = 0;  ///< What the first tap connects the first input to.
    std::int64_t output_step;       ///< From one tap to the next. It is negative.

    AxisPhase(const ConvolutionAxis& axis, std::int64_t phase)
        : first_input(phase),
          inputs(kernels::ceil_div(axis.inputs - phase, axis.stride)),
          tap_step(axis.stride / std::gcd(axis.stride, axis.dilation)),
          output_step(-tap_step * axis.dilation / axis.stride) {
        for (std::int64_t tap = axis.taps - 1; tap >= 0; --tap) {
            if (const std::int64_t start = phase + axis.padding - tap * axis.dilation;
                start % axis.stride == 0) {
                first_tap = tap;
                first_output = start / axis.stride;
                ++taps;
            }
        }
    }
};

class Convolution {
public:
    explicit Convolution(const Call& call) : groups_(call["groups"].toInt()) {
        const at::Tensor input = call.tensor("input");
        const at::Tensor weight = call.tensor("weight");
        const std::size_t rank = weight.dim() - 2;
        require(weight.dim() > 2 && weight.dim() <= 5 && input.dim() == weight.dim() &&
                is_like(input, weight) && groups_ > 0 && weight.numel() > 0 &&
                weight.size(0) % groups_ == 0);
        const bool is_transposed = call.flag("transposed");
        outputs_ = weight.size(0) / groups_;
        inputs_ = weight.size(1);
        require(input.size(1) == groups_ * (is_transposed ? outputs_ : inputs_));
        const auto by_axis = [&](const char* name, std::size_t axis) {
            const Sizes values = values_by_axis(call[name], rank);
            require(!values.empty() && values[axis] >= 0);
            return values[axis];
        };
        for (std::size_t at = 0; at < rank; ++at) {
            const std::int64_t size = input.sizes()[2 + at];
            ConvolutionAxis axis{size,
                                 size,
                                 weight.sizes()[2 + at],
                                 by_axis("stride", at),
                                 by_axis("padding", at),
                                 by_axis("dilation", at)};
            const std::int64_t shrinking = axis.reach() - 2 * axis.padding;
            require(axis.stride > 0 && axis.dilation > 0 && (is_transposed || size > shrinking));
            if (is_transposed) {
                require(by_axis("output_padding", at) < std::max(axis.stride, axis.dilation));
                axis.inputs =
                    (size - 1) * axis.stride + shrinking + 1 + by_axis("output_padding", at);
            } else {
                axis.outputs = (size - shrinking - 1) / axis.stride + 1;
            }
            require(axis.inputs > 0 && axis.outputs > 0);
            axes_.push_back(axis);
        }
        format = input.suggest_memory_format() == at::MemoryFormat::Contiguous
                     ? weight.suggest_memory_format()
                     : input.suggest_memory_format();
    }

    [[nodiscard]] at::Tensor forward(const at::Tensor& input, const at::Tensor& weight) const {
        const at::Tensor x = padded_input(input);
        const at::Tensor w = arranged_weight(weight);
        const at::Tensor y = new_image(x, groups_ * outputs_, &ConvolutionAxis::outputs);
        Product product = product_of(w, x, y);
        product.batch.add(groups_,
                          {outputs_ * w.stride(0), inputs_ * x.stride(1), outputs_ * y.stride(1)});
        product.rows.add(outputs_, {w.stride(0), 0, y.stride(1)});
        product.columns.add(x.size(0), {0, x.stride(0), y.stride(0)});
        product.depth.add(inputs_, {w.stride(1), x.stride(1), 0});
        for (int at = 2; const ConvolutionAxis& axis : axes_) {
            product.columns.add(axis.outputs, {0, axis.stride * x.stride(at), y.stride(at)});
            product.depth.add(axis.taps, {w.stride(at), axis.dilation * x.stride(at), 0});
            ++at;
        }
        multiply(executor_on(x.device()), product);
        return y;
    }

    [[nodiscard]] at::Tensor weight_gradient(const at::Tensor& of_output,
                                             const at::Tensor& input) const {
        const at::Tensor x = padded_input(input);
        const at::Tensor y = padded(of_output, Sizes(axes_.size()), Sizes(axes_.size()));
        Sizes sizes{groups_ * outputs_, inputs_};
        std::ranges::transform(axes_, std::back_inserter(sizes), &ConvolutionAxis::taps);
        const at::Tensor w = is_depthwise() ? new_with_last(0, x, sizes) : x.new_empty(sizes);
        Product product = product_of(y, x, w);
        product.batch.add(groups_,
                          {outputs_ * y.stride(1), inputs_ * x.stride(1), outputs_ * w.stride(0)});
        product.rows.add(outputs_, {y.stride(1), 0, w.stride(0)});
        product.columns.add(inputs_, {0, x.stride(1), w.stride(1)});
        product.depth.add(x.size(0), {y.stride(0), x.stride(0), 0});
        for (int at = 2; const ConvolutionAxis& axis : axes_) {
            product.columns.add(axis.taps, {0, axis.dilation * x.stride(at), w.stride(at)});
            product.depth.add(axis.outputs, {y.stride(at), axis.stride * x.stride(at), 0});
            ++at;
        }
        multiply(executor_on(x.device()), product);
        return w;
    }

    [[nodiscard]] at::Tensor input_gradient(const at::Tensor& of_output,
                                            const at::Tensor& weight) const {
        Sizes before;
        Sizes after;
        std::int64_t phases = 1;
        for (const ConvolutionAxis& axis : axes_) {
            before.push_back(std::max<std::int64_t>(axis.reach() - axis.padding, 0) / axis.stride);
            after.push_back(std::max<std::int64_t>(
                (axis.inputs - 1 + axis.padding) / axis.stride + 1 - axis.outputs, 0));
            phases *= axis.stride;
        }
        const at::Tensor y = padded(of_output, before, after);
        const at::Tensor w = arranged_weight(weight);
        const at::Tensor x = new_image(y, groups_ * inputs_, &ConvolutionAxis::inputs);
        if (std::ranges::any_of(axes_, &ConvolutionAxis::skips_inputs)) {
            x.zero_();
        }
        for (std::int64_t phase = 0; phase < phases; ++phase) {
            if (const Product product = product_for_phase(w, y, x, before, phase);
                product.depth.count() > 0) {
                multiply(executor_on(x.device()), product);
            }
        }
        return x;
    }

    at::MemoryFormat format;

private:
    /// A product that small is vectorised across the groups, which must then lie side by side.
    [[nodiscard]] bool is_depthwise() const { return groups_ > 1 && inputs_ == 1 && outputs_ == 1; }

    /// A new tensor in which that dimension has stride 1.
    static at::Tensor new_with_last(std::int64_t dimension, const at::Tensor& like, Sizes sizes) {
        std::rotate(sizes.begin() + dimension, sizes.begin() + dimension + 1, sizes.end());
        return like.new_empty(sizes, wide_type(like.scalar_type())).movedim(-1, dimension);
    }

    [[nodiscard]] at::Tensor new_image(const at::Tensor& like, const Sizes& sizes) const {
        return is_depthwise() || format != at::MemoryFormat::Contiguous
                   ? new_with_last(1, like, sizes)
                   : like.new_empty(sizes, wide_type(like.scalar_type()));
    }

    [[nodiscard]] at::Tensor new_image(const at::Tensor& like, std::int64_t channels,
                                       std::int64_t ConvolutionAxis::* size) const {
        Sizes sizes{like.size(0), channels};
        std::ranges::transform(axes_, std::back_inserter(sizes), size);
        return new_image(like, sizes);
    }

    [[nodiscard]] at::Tensor arranged_weight(const at::Tensor& weight) const {
        return is_depthwise() ? new_with_last(0, weight, weight.sizes().vec()).copy_(weight)
                              : widened(weight);
    }

    [[nodiscard]] at::Tensor padded(const at::Tensor& image, const Sizes& before,
                                    const Sizes& after) const {
        Sizes sizes = image.sizes().vec();
        for (std::size_t at = 0; at < axes_.size(); ++at) {
            sizes[2 + at] += before[at] + after[at];
        }
        if (sizes == image.sizes() && (!is_depthwise() || image.stride(1) == 1)) {
            return widened(image);
        }
        at::Tensor result = new_image(image, sizes).zero_();
        const std::int64_t offset = std::inner_product(
            before.begin(), before.end(), result.strides().begin() + 2, std::int64_t{0});
        result.as_strided(image.sizes(), result.strides(), offset).copy_(image);
        return result;
    }

    [[nodiscard]] at::Tensor padded_input(const at::Tensor& input) const {
        Sizes before;
        Sizes after;
        for (const ConvolutionAxis& axis : axes_) {
            const std::int64_t last =
                (axis.outputs - 1) * axis.stride + axis.reach() - axis.padding;
            before.push_back(axis.padding);
            after.push_back(std::max<std::int64_t>(last + 1 - axis.inputs, 0));
        }
        return padded(input, before, after);
    }

    /// `phases` has a digit for each axis.
    [[nodiscard]] Product product_for_phase(const at::Tensor& w, const at::Tensor& y,
                                            const at::Tensor& x, const Sizes& before,
                                            std::int64_t phases) const {
        Product product = product_of(w, y, x);
        product.batch.add(groups_,
                          {outputs_ * w.stride(0), outputs_ * y.stride(1), inputs_ * x.stride(1)});
        product.rows.add(inputs_, {w.stride(1), 0, x.stride(1)});
        product.columns.add(x.size(0), {0, y.stride(0), x.stride(0)});
        product.depth.add(outputs_, {w.stride(0), y.stride(1), 0});
        const std::int64_t bytes = x.element_size();
        for (int at = 2; const ConvolutionAxis& axis : axes_) {
            const AxisPhase phase(axis, phases % axis.stride);
            phases /= axis.stride;
            product.columns.add(phase.inputs, {0, y.stride(at), axis.stride * x.stride(at)});
            product.depth.add(phase.taps,
                              {phase.tap_step * w.stride(at), phase.output_step * y.stride(at), 0});
            product.left = static_cast<const std::byte*>(product.left) +
                           phase.first_tap * w.stride(at) * bytes;
            product.right = static_cast<const std::byte*>(product.right) +
                            (phase.first_output + before[at - 2]) * y.stride(at) * bytes;
            product.result =
                static_cast<std::byte*>(product.result) + phase.first_input * x.stride(at) * bytes;
            ++at;
        }
        return product;
    }

    std::int64_t groups_;
    std::int64_t inputs_ = 0;  ///< The channels of one group.
    std::int64_t outputs_ = 0;
    std::vector<ConvolutionAxis> axes_;
};

at::Tensor rounded_like(const at::Tensor& like, const at::Tensor& result, at::MemoryFormat format) {
    return result.to(like.scalar_type()).contiguous(format);
}

std::optional<Results> convolve(const Call& call) {
    const at::Tensor input = call.tensor("input");
    if (!input.is_floating_point()) {
        return std::nullopt;
    }
    const Convolution convolution(call);
    const at::Tensor output = call.flag("transposed")
                                  ? convolution.input_gradient(input, call.tensor("weight"))
                                  : convolution.forward(input, call.tensor("weight"));
    if (const at::Tensor bias = call.tensor("bias"); bias.defined()) {
        require(is_like(bias, input) && bias.dim() == 1 && bias.size(0) == output.size(1));
        Sizes sizes(output.dim() - 1, 1);
        sizes.front() = bias.size(0);
        assign(output, Term(output) + bias.reshape(sizes));
    }
    return Results{rounded_like(input, output, convolution.format)};
}

Results convolve_backward(const Call& call) {
    const Convolution convolution(call);
    const at::Tensor gradient = call.tensor(0);
    const at::Tensor input = call.tensor("input");
    const at::Tensor weight = call.tensor("weight");
    const bool is_transposed = call.flag("transposed");
    const c10::List<bool> wanted = call["output_mask"].toBoolList();
    Results results(3);
    if (wanted[0]) {
        results[0] = rounded_like(input,
                                  is_transposed ? convolution.forward(gradient, weight)
                                                : convolution.input_gradient(gradient, weight),
                                  convolution.format);
    }
    if (wanted[1]) {
        const at::Tensor& at_outputs = is_transposed ? input : gradient;
        const at::Tensor& at_inputs = is_transposed ? gradient : input;
        results[1] = rounded_like(weight, convolution.weight_gradient(at_outputs, at_inputs),
                                  weight.suggest_memory_format());
    }
    if (wanted[2]) {
        Sizes dimensions = dimensions_between(0, gradient.dim());
        std::erase(dimensions, 1);
        results[2] = gradient.sum(dimensions);
    }
    return results;
}

}  // namespace

OpTable convolution_ops() {
    return {{"convolution", convolve},
            {"_convolution", convolve},
            {"convolution_backward", convolve_backward}};
}

}  // namespace twinrun::probe::portable

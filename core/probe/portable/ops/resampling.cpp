// Resizing, average pooling and the backward of padding. Each is a separable map, which the
// deterministic kernel applies in one direction for the forward and in the other for the backward.

#include <ATen/ops/empty.h>

#include "core/probe/portable/call.h"
#include "core/probe/switch/adapters/separable_problem.h"

namespace twinrun::probe::portable {
namespace {

using kernels::AxisMap;
using kernels::Filter;

/// One spatial axis of a call.
struct ResampledAxis {
    const Call& call;
    std::size_t number;
    std::size_t rank;
    std::int64_t inputs;
    std::int64_t outputs;  ///< Zero if the op's other arguments decide it.

    [[nodiscard]] std::int64_t argument(const char* name) const {
        const Sizes values = values_by_axis(call[name], rank);
        require(!values.empty());
        return values[number];
    }

    [[nodiscard]] kernels::ElementType type() const {
        return element_type_of(call.tensor(0).scalar_type());
    }

    [[nodiscard]] kernels::Resize resize() const {
        const char* const scale = std::array{"scales_d", "scales_h", "scales_w"}[3 - rank + number];
        // As on a CPU, all filters but the plain cubic one copy an axis that keeps its size.
        const bool is_copied =
            inputs == outputs && !call.schema().name().starts_with("aten::upsample_bicubic");
        return {inputs, outputs, call.flag("align_corners"),
                is_copied ? std::nullopt : call[rank == 1 ? "scales" : scale].toOptional<double>()};
    }
};

using MapOfAxis = std::function<AxisMap(const ResampledAxis&)>;

AxisMap average_pooling(const ResampledAxis& axis) {
    const std::int64_t size = axis.argument("kernel_size");
    const kernels::Window window{
        size, axis.call["stride"].toIntList().empty() ? size : axis.argument("stride"),
        axis.argument("padding")};
    const std::int64_t room = axis.inputs + 2 * window.padding - size +
                              (axis.call.flag("ceil_mode") ? window.stride - 1 : 0);
    require(size > 0 && window.stride > 0 && window.padding >= 0 && window.padding <= size / 2 &&
            room >= 0);
    // The last window must start inside the input or its padding on the left.
    const std::int64_t outputs =
        std::min(room, axis.inputs + window.padding - 1) / window.stride + 1;
    std::optional<double> divisor;
    if (!axis.call["divisor_override"].isNone()) {
        require(axis.call.flag("divisor_override"));
        divisor = axis.number == 0 ? axis.call.number("divisor_override") : 1;
    }
    return kernels::average_axis(axis.inputs, outputs, window, axis.call.flag("count_include_pad"),
                                 divisor);
}

AxisMap padding(kernels::Border border, const ResampledAxis& axis) {
    const Sizes widths = axis.call["padding"].toIntVector();  // The last axis comes first.
    const std::size_t at = 2 * (axis.rank - 1 - axis.number);
    require(widths.size() == 2 * axis.rank && (border == kernels::Border::replicate ||
                                               std::max(widths[at], widths[at + 1]) < axis.inputs));
    return kernels::padding_axis(border, axis.inputs, widths[at], widths[at + 1]);
}

/// The sizes of the forward's input, or of its output if `are_outputs`. Empty if not given.
Sizes known_sizes(const Call& call, bool is_backward, bool are_outputs) {
    if (are_outputs == is_backward) {
        return call.tensor(0).sizes().vec();
    }
    if (const c10::IValue& sizes = call[are_outputs ? "output_size" : "input_size"];
        !sizes.isNone()) {
        return sizes.toIntVector();
    }
    return are_outputs ? Sizes() : call.tensor("self").sizes().vec();
}

std::optional<Results> resample(std::size_t rank, bool is_backward, const MapOfAxis& map_of,
                                const Call& call) {
    const at::Tensor given = call.tensor(0);
    // PyTorch resizes images of bytes with other weights on each kind of CPU.
    const bool has_bytes = given.scalar_type() == at::kByte;
    // An average's weights are rounded for each axis, where PyTorch divides once.
    const bool is_average = call.schema().name().find("avg_pool") != std::string::npos;
    const at::ScalarType unless_bytes =
        is_average && given.scalar_type() == at::kFloat ? at::kDouble : given.scalar_type();
    const at::Tensor source = given.to(has_bytes ? at::kFloat : unless_bytes);
    if (!floating_type_of(source.scalar_type())) {
        return std::nullopt;
    }
    const std::int64_t leading = source.dim() - static_cast<std::int64_t>(rank);
    const Sizes inputs = known_sizes(call, is_backward, false);
    const Sizes outputs = known_sizes(call, is_backward, true);
    require((leading == 1 || leading == 2) && std::ssize(inputs) == source.dim() &&
            (outputs.empty() || outputs.size() >= rank));
    Sizes sizes = source.sizes().slice(0, leading).vec();
    std::vector<AxisMap> maps;
    for (std::size_t at = 0; at < rank; ++at) {
        const ResampledAxis axis{call, at, rank, inputs[leading + at],
                                 outputs.empty() ? 0 : outputs[outputs.size() - rank + at]};
        require(axis.inputs > 0 && (outputs.empty() || axis.outputs > 0));
        maps.push_back(is_backward ? map_of(axis) : kernels::reversed(map_of(axis)));
        require(maps.back().sources == source.sizes()[leading + at]);
        sizes.push_back(maps.back().cells);
    }
    const at::Tensor result = at::empty(sizes, source.options(), source.suggest_memory_format());
    kernels::SeparableProblem problem = problem_without_axes(source, result, leading);
    for (std::int64_t at = leading; at < source.dim(); ++at) {
        problem.axes[3 - source.dim() + at] = {std::move(maps[at - leading]), source.stride(at),
                                               result.stride(at)};
    }
    kernels::apply_separable(executor_on(source.device()), {}, problem);
    return Results{(has_bytes ? result.round_().clamp_(0, 255) : result).to(given.scalar_type())};
}

}  // namespace

OpTable resampling_ops() {
    OpTable ops;
    const auto add_backward = [&](const std::string& name, std::size_t rank,
                                  const MapOfAxis& map_of) {
        ops[name + "_backward"] = std::bind_front(resample, rank, true, map_of);
    };
    const auto add = [&](const std::string& name, std::size_t rank, const MapOfAxis& map_of) {
        ops[name] = std::bind_front(resample, rank, false, map_of);
        add_backward(name, rank, map_of);
    };
    const auto filtered = [](auto make_axis, Filter filter) {
        return [=](const ResampledAxis& axis) {
            return make_axis(filter, axis.resize(), axis.type());
        };
    };
    const auto adaptive = [](const ResampledAxis& axis) {
        return kernels::adaptive_average_axis(axis.inputs, axis.outputs);
    };
    for (std::size_t rank = 1;
         const std::string linear : {"linear1d", "bilinear2d", "trilinear3d"}) {
        const std::string suffix = linear.substr(linear.size() - 2);
        add("upsample_" + linear, rank, filtered(kernels::interpolation_axis, Filter::linear));
        add("upsample_nearest" + suffix, rank,
            [](auto& axis) { return kernels::nearest_axis(axis.resize(), false); });
        add("_upsample_nearest_exact" + suffix, rank,
            [](auto& axis) { return kernels::nearest_axis(axis.resize(), true); });
        add("avg_pool" + suffix, rank, average_pooling);
        add("_adaptive_avg_pool" + suffix, rank, adaptive);
        add("adaptive_avg_pool" + suffix, rank, adaptive);
        add_backward("reflection_pad" + suffix, rank,
                     std::bind_front(padding, kernels::Border::reflect));
        add_backward("replication_pad" + suffix, rank,
                     std::bind_front(padding, kernels::Border::replicate));
        ++rank;
    }
    add("upsample_bicubic2d", 2, filtered(kernels::interpolation_axis, Filter::cubic));
    add("_upsample_bilinear2d_aa", 2, filtered(kernels::antialiased_axis, Filter::linear));
    add("_upsample_bicubic2d_aa", 2, filtered(kernels::antialiased_axis, Filter::cubic));
    return ops;
}

}  // namespace twinrun::probe::portable

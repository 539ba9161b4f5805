#include "core/probe/portable/evaluation.h"

#include <ATen/ExpandUtils.h>
#include <ATen/TensorIterator.h>
#include <ATen/ops/empty.h>

#include <numeric>

#include "core/probe/read/tensor_types.h"

namespace twinrun::probe::portable {
namespace {

using kernels::portable::Formula;
using kernels::portable::OperandSpace;
using Tensors = c10::SmallVector<at::Tensor, Formula::most_operands>;

/// Turns terms into a formula's instructions, each shared part once.
class Translation {
public:
    /// The targets become the first operands.
    Translation(at::ScalarType wide, Tensors targets) : tensors(std::move(targets)) {
        formula.type = element_type_of(wide);
    }

    void add_result(const Term& term) {
        c10::SmallVector<const Term::Node*, 32> open{&term.node()};
        while (!open.empty()) {
            const Term::Node* const node = open.back();
            const auto* const missing = std::ranges::find_if(
                node->inputs, [&](const auto& input) { return input && !is_known(input.get()); });
            if (missing != node->inputs.end()) {
                open.push_back(missing->get());
            } else {
                append(*open.pop_back_val());
            }
        }
        formula.results.at(formula.result_count++) = number_of(&term.node());
    }

    Formula formula;
    Tensors tensors;

private:
    [[nodiscard]] bool is_known(const Term::Node* node) const {
        return std::ranges::find(nodes_, node) != nodes_.end();
    }

    [[nodiscard]] std::uint8_t number_of(const Term::Node* node) const {
        return static_cast<std::uint8_t>(std::ranges::find(nodes_, node) - nodes_.begin());
    }

    std::uint8_t operand_of(const at::Tensor& tensor) {
        const std::size_t number =
            std::ranges::find_if(tensors, [&](auto& known) { return known.is_same(tensor); }) -
            tensors.begin();
        if (number == tensors.size()) {
            TORCH_INTERNAL_ASSERT(number < Formula::most_operands);
            tensors.push_back(tensor);
        }
        return static_cast<std::uint8_t>(number);
    }

    void append(const Term::Node& node) {
        if (is_known(&node)) {
            return;
        }
        kernels::portable::Instruction instruction{node.opcode};
        if (node.opcode == Opcode::load) {
            instruction.inputs[0] = operand_of(node.tensor);
        } else if (node.opcode == Opcode::constant) {
            formula.constants.at(constants_) = node.constant;
            instruction.inputs[0] = constants_++;
        }
        for (std::size_t at = 0; at < node.inputs.size() && node.inputs[at]; ++at) {
            instruction.inputs[at] = number_of(node.inputs[at].get());
        }
        formula.instructions.at(formula.length++) = instruction;
        nodes_.push_back(&node);
    }

    c10::SmallVector<const Term::Node*, 32> nodes_;
    std::uint8_t constants_ = 0;
};

/// PyTorch's iterator broadcasts the operands, checks their devices and overlaps, orders their
/// dimensions for speed, and allocates an undefined target. Returns the first target.
at::Tensor run_elementwise(Translation& translation, std::optional<at::ScalarType> new_type) {
    Formula& formula = translation.formula;
    at::TensorIteratorConfig config;
    config.check_all_same_dtype(false).resize_outputs(new_type.has_value());
    if (new_type) {
        config.declare_static_dtype(*new_type);
    }
    for (const at::Tensor& tensor : translation.tensors) {
        if (formula.operand_count++ < formula.result_count) {
            config.add_output(tensor);
        } else {
            config.add_const_input(tensor);
        }
    }
    const at::TensorIterator iterator = config.build();
    OperandSpace space;
    for (int dimension = iterator.ndim() - 1; dimension >= 0; --dimension) {
        OperandSpace::Offsets strides{};
        for (int at = 0; at < formula.operand_count; ++at) {
            strides[at] = iterator.strides(at)[dimension] / iterator.element_size(at);
        }
        require(space.add(iterator.shape()[dimension], strides));
    }
    for (int at = 0; at < formula.operand_count; ++at) {
        formula.operands[at] = {iterator.data_ptr(at), element_type_of(iterator.dtype(at))};
    }
    kernels::portable::evaluate(executor_on(iterator.device()), formula, space);
    return iterator.output();
}

/// The sums of each chunk, as results × the values' shape with ones for the summed dimensions ×
/// chunks.
at::Tensor chunk_sums(c10::ArrayRef<Term> values, c10::IntArrayRef dimensions,
                      at::ScalarType wide) {
    Translation translation(wide, {});
    for (const Term& value : values) {
        translation.add_result(value);
    }
    Formula& formula = translation.formula;
    const Tensors& tensors = translation.tensors;
    const c10::Device device = tensors.empty() ? c10::Device(at::kCPU) : tensors[0].device();
    at::DimVector sizes;
    for (const at::Tensor& tensor : tensors) {
        require(tensor.device() == device);
        sizes = at::infer_size_dimvector(sizes, tensor.sizes());
        formula.operands[formula.operand_count++] = {const_cast<void*>(tensor.const_data_ptr()),
                                                     element_type_of(tensor.scalar_type())};
    }
    kernels::portable::SumShape shape;
    at::DimVector result_sizes{formula.result_count};
    for (std::int64_t dimension = 0; dimension < std::ssize(sizes); ++dimension) {
        OperandSpace::Offsets strides{};
        for (int at = 0; at < formula.operand_count; ++at) {
            const std::int64_t own = dimension - std::ssize(sizes) + tensors[at].dim();
            strides[at] = own < 0 || tensors[at].size(own) == 1 ? 0 : tensors[at].stride(own);
        }
        const bool is_summed = std::ranges::count(dimensions, dimension) > 0;
        require((is_summed ? shape.summed : shape.kept).add(sizes[dimension], strides));
        result_sizes.push_back(is_summed ? 1 : sizes[dimension]);
    }
    require(shape.kept.rank + shape.summed.rank < OperandSpace::most_dimensions);
    result_sizes.push_back(shape.chunks());
    at::Tensor result = at::empty(result_sizes, at::device(device).dtype(at::kDouble));
    kernels::portable::sum_chunks(executor_on(device), formula, shape,
                                  result.mutable_data_ptr<double>());
    return result;
}

}  // namespace

void assign(c10::ArrayRef<Assignment> assignments, at::ScalarType wide) {
    Translation translation(wide, {});
    for (const Assignment& assignment : assignments) {
        const at::ScalarType type = assignment.target.scalar_type();
        require((floating_type_of(type) || type == at::kBool) && !assignment.target.is_neg());
        translation.tensors.push_back(assignment.target);
    }
    for (const Assignment& assignment : assignments) {
        translation.add_result(assignment.value);
    }
    run_elementwise(translation, std::nullopt);
}

at::Tensor assign(const at::Tensor& target, const Term& value) {
    assign({{target, value}}, wide_type(target.scalar_type()));
    return target;
}

at::Tensor computed(const Term& value, at::ScalarType type, at::ScalarType precision) {
    require(floating_type_of(type).has_value());
    Translation translation(precision, {at::Tensor()});
    translation.add_result(value);
    if (translation.tensors.size() == 1) {
        translation.tensors[0] = at::empty({}, at::dtype(type));
    }
    return run_elementwise(translation, type);
}

std::vector<at::Tensor> sums(c10::ArrayRef<Term> values, c10::IntArrayRef dimensions,
                             at::ScalarType wide) {
    at::Tensor result = chunk_sums(values, dimensions, wide);
    while (result.size(-1) > 1) {
        // The chunks' sums are the terms of another sum in the same order.
        result = chunk_sums({result}, result.dim() - 1, at::kDouble).squeeze(-2)[0];
    }
    return result.squeeze(-1).unbind();
}

Sizes dimensions_between(std::int64_t first, std::int64_t end) {
    Sizes dimensions(std::max<std::int64_t>(end - first, 0));
    std::iota(dimensions.begin(), dimensions.end(), first);
    return dimensions;
}

double count_over(const at::Tensor& tensor, c10::IntArrayRef dimensions) {
    double count = 1;
    for (const std::int64_t dimension : dimensions) {
        count *= tensor.dim() == 0 ? 1 : static_cast<double>(tensor.size(dimension));
    }
    return count;
}

}  // namespace twinrun::probe::portable

#include "core/analysis/origins/op_traits.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/trace/forms.h"

namespace twinrun {

bool op_sums(std::string_view op) {
    // Parts of names, so that forward, backward, in-place and vendor variants are all covered.
    static constexpr auto families = std::to_array<std::string_view>(
        {"::addbmm",    "::addmm",        "::addmv",   "::baddbmm", "::bincount",  "::bmm",
         "::put",       "::cumsum",       "::dot",     "::mean",    "::mm",        "::mv",
         "::sum",       "::var",          "::std",     "_loss",     "_norm",       "_pad1d_back",
         "_pad2d_back", "_pad3d_back",    "attention", "avg_pool",  "col2im",      "convolution",
         "embedding",   "grid_sampler",   "index_add", "index_put", "pool2d_back", "pool3d_back",
         "scatter_add", "scatter_reduce", "softmax",   "upsample_"});
    return std::ranges::any_of(families, [op](std::string_view family) {
        return op.find(family) != std::string_view::npos;
    });
}

bool results_differ(const OpPair& ops) {
    return !std::ranges::equal(ops.a->outputs, ops.b->outputs, have_equal_values);
}

bool has_an_equal_result(const OpPair& ops) {
    for (std::size_t index = 0; index < ops.a->outputs.size(); ++index) {
        const Operand& output = ops.a->outputs[index];
        if (output.hash == ops.b->outputs[index].hash && output.layout->element_count() > 0) {
            return true;
        }
    }
    return false;
}

bool is_side_result(const OpRecord& op, std::size_t output) {
    // Indices, as of a maximum or a sort, have the shape of the values that they belong to.
    return op.phase != Phase::backward && output < op.outputs.size() &&
           op.outputs[output].layout->shape != op.outputs.front().layout->shape;
}

bool main_results_agree(const OpPair& ops) {
    return !ops.a->outputs.empty() && ops.a->outputs.front().hash == ops.b->outputs.front().hash;
}

bool is_arrival(std::string_view op) {
    return op == "aten::lift_fresh" || op == pseudo_ops::batch;
}

bool draws_a_seed(const OpRecord& op) {
    return op.name.text() == "aten::random_" && !op.outputs.empty() &&
           op.outputs.front().layout->is_one_number();
}

bool only_keeps_a_difference(const OpPair& ops) {
    if (is_triton_kernel(ops.a->name.text())) {
        // Its outputs are its inputs, in the same order.
        for (std::size_t at = 0; at < std::min(ops.a->outputs.size(), ops.a->inputs.size()); ++at) {
            if (ops.a->outputs[at].hash != ops.b->outputs[at].hash &&
                ops.a->inputs[at].hash == ops.b->inputs[at].hash) {
                return false;
            }
        }
        return true;
    }
    static constexpr auto overwriting = std::to_array<std::string_view>(
        {"aten::_index_put_impl_", "aten::index_copy_", "aten::index_fill_", "aten::index_put_",
         "aten::masked_fill_", "aten::masked_scatter_", "aten::put_", "aten::scatter_",
         pseudo_ops::unwritten});
    return std::ranges::count(overwriting, ops.a->name.text()) > 0 &&
           ops.a->scalars == ops.b->scalars && !ops.a->inputs.empty() &&
           ops.a->inputs[0].hash != ops.b->inputs[0].hash &&
           std::ranges::equal(std::span(ops.a->inputs).subspan(1),
                              std::span(ops.b->inputs).subspan(1), {}, &Operand::hash,
                              &Operand::hash);
}

bool may_come_from_the_model(const OpRecord& op, const Operand& input) {
    if (is_arrival(op.name.text())) {
        return op.name.text() != pseudo_ops::batch &&
               (input.layout->is_one_number() || !op.site.module.empty());
    }
    return !op.site.module.empty() || op.phase >= Phase::backward;
}

bool have_other_arguments(const OpPair& ops) {
    const auto shape = [](const Operand& output) { return output.layout->shape; };
    return ops.a->scalars != ops.b->scalars ||
           (ops.a->inputs.empty() &&
            !std::ranges::equal(ops.a->outputs, ops.b->outputs, {}, shape, shape));
}

bool pick_differently(const OpPair& ops) {
    // The second output of each kind of max-pool is its indices; their backward ops have only one.
    return ops.a->outputs.size() == 2 && ops.a->outputs[1].hash != ops.b->outputs[1].hash &&
           ops.a->name.text().find("max_pool") != std::string::npos;
}

}  // namespace twinrun

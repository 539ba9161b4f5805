// Ops that add or write to cells by an index, on the deterministic scatter.

#include "core/probe/portable/call.h"
#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/deterministic_settings.h"

namespace twinrun::probe::portable {
namespace {

/// Runs a switchable op's adapter, with 16-bit values widened so that each cell is rounded once.
std::optional<Results> by_adapter(const Call& call) {
    const at::Tensor self = call.tensor(0);
    const bool is_narrow =
        at::isReducedFloatingType(self.scalar_type()) && floating_type_of(self.scalar_type());
    std::vector<c10::IValue> arguments;
    for (std::size_t at = 0;
         at < call.arguments().size() && !call.schema().arguments()[at].is_out(); ++at) {
        const at::Tensor tensor = call.tensor(at);
        const bool widens = is_narrow && tensor.defined() && tensor.dtype() == self.dtype();
        arguments.push_back(widens ? c10::IValue(widened(tensor)) : call.arguments()[at]);
        if (tensor.defined() && tensor.dim() == 0 && !call["dim"].isNone()) {
            arguments.back() = arguments.back().toTensor().unsqueeze(0);
        }
    }
    KernelCall on_kernel{arguments,
                         executor_on(self.device()),
                         {.may_split_cells = false},
                         call.in_place_target().defined()};
    const Results results = find_adapter(call.schema().name()).run(on_kernel);
    if (results.empty()) {
        return std::nullopt;
    }
    return Results{
        (self.dim() == 0 ? results.front().squeeze() : results.front()).to(self.scalar_type())};
}

Results put_by_indices(Call& call) {
    if (const std::optional<Results> results = by_adapter(call)) {
        return *results;
    }
    // What the adapter leaves writes each cell once, or writes one value to all.
    const at::Tensor self = call.tensor(0);
    require(!self.is_complex() || !call.flag("accumulate"));
    if (!call.flag("accumulate") || !self.is_floating_point()) {
        return call.run_stock();
    }
    const auto indices = call["indices"].toOptionalTensorList();
    return {self.index_put(indices, self.index(indices).add_(call.tensor("values")))};
}

std::optional<Results> reduce_by_index(Call& call) {
    const std::string& reduction = call["reduce"].toStringRef();
    if (reduction != "amax" && reduction != "amin") {
        return by_adapter(call);
    }
    Results results = call.run_stock();
    results.front().add_(0);  // Which of 0 and -0 wins depends on the order.
    return results;
}

/// Where indices repeat, the last value wins. A GPU promises that only under PyTorch's setting.
std::optional<Results> overwrite_by_index(Call& call) {
    if (!call["reduce"].isNone() || call.flag("accumulate")) {
        return std::nullopt;
    }
    std::optional<DeterministicSettings> in_order;
    if (call.tensor(0).is_cuda()) {
        in_order.emplace();
    }
    return call.run_stock();
}

Results embedding_backward(const Call& call) {
    const at::Tensor indices = call.tensor("indices").flatten();
    const std::int64_t words = call["num_weights"].toInt();
    at::Tensor rows = widened(call.tensor(0)).reshape({indices.numel(), call.tensor(0).size(-1)});
    if (call.flag("scale_grad_by_freq")) {
        rows = rows.div(indices.bincount({}, words).index_select(0, indices).unsqueeze(1));
    }
    const at::Tensor result = rows.new_zeros({words, rows.size(1)}).index_add_(0, indices, rows);
    if (const std::int64_t padding = call["padding_idx"].toInt(); padding >= 0 && padding < words) {
        result[padding].zero_();
    }
    return {result.to(call.tensor(0).scalar_type())};
}

Results max_pool_backward(std::int64_t rank, const Call& call) {
    const at::Tensor input = call.tensor("self");
    const at::Tensor result = input.new_zeros(input.sizes());
    result.flatten(-rank).scatter_add_(-1, call.tensor("indices").flatten(-rank),
                                       call.tensor(0).flatten(-rank));
    return {result.contiguous(input.suggest_memory_format())};
}

}  // namespace

OpTable indexing_ops() {
    return {{"index_add", by_adapter},
            {"scatter_add", by_adapter},
            {"max_unpool2d", by_adapter},
            {"max_unpool3d", by_adapter},
            {"index_put", put_by_indices},
            {"_index_put_impl_", put_by_indices},
            {"scatter_reduce", reduce_by_index},
            {"scatter", overwrite_by_index},
            {"index_copy", overwrite_by_index},
            {"embedding_dense_backward", embedding_backward},
            {"max_pool2d_with_indices_backward", std::bind_front(max_pool_backward, 2)},
            {"max_pool3d_with_indices_backward", std::bind_front(max_pool_backward, 3)},
            {"adaptive_max_pool2d_backward", std::bind_front(max_pool_backward, 2)},
            {"adaptive_max_pool3d_backward", std::bind_front(max_pool_backward, 3)}};
}

}  // namespace twinrun::probe::portable

#include "core/probe/switch/adapters/scatter_lists.h"

#include <ATen/Parallel.h>
#include <ATen/ops/_assert_async.h>
#include <c10/util/accumulate.h>

#include "core/probe/read/tensor_types.h"
#include "kernels/scatter/scatter.h"

namespace twinrun::probe {
namespace {

template <class T>
kernels::Lists<T> lists_of(const at::Tensor& tensor, T* data) {
    const auto stride = [&](int dimension) {
        return tensor.size(dimension) == 1 ? 0 : tensor.stride(dimension);
    };
    return {data, stride(0), stride(1), stride(2)};
}

/// Removes the repetitions that `expand` made, so that they are not read or sorted many times.
at::Tensor unexpanded(at::Tensor tensor, std::optional<std::int64_t> kept_dimension = {}) {
    for (std::int64_t dimension = 0; dimension < tensor.dim(); ++dimension) {
        if (dimension != kept_dimension && tensor.stride(dimension) == 0) {
            tensor = tensor.slice(dimension, 0, 1);
        }
    }
    return tensor;
}

}  // namespace

at::Tensor as_lists(const at::Tensor& tensor, std::int64_t first, std::int64_t end) {
    const auto count = [&](std::int64_t from, std::int64_t to) {
        return c10::multiply_integers(tensor.sizes().slice(from, to - from));
    };
    return tensor.reshape({count(0, first), count(first, end), count(end, tensor.dim())});
}

bool scatter_into(const KernelCall& call, const at::Tensor& target, std::int64_t first,
                  std::int64_t end, ScatterLists lists) {
    if (target.numel() == 0 || lists.values.numel() == 0) {
        return false;
    }
    for (at::Tensor* input : {&lists.index, &lists.values}) {
        if (input->is_alias_of(target)) {
            *input = input->clone();
        }
    }
    const at::Tensor cells = as_lists(target, first, end);
    const at::Tensor index = unexpanded(lists.index, 1).to(at::kLong);
    kernels::ScatterProblem problem{
        .type = element_type_of(cells.scalar_type()),
        .overwrites = lists.overwrites,
        .shape = {cells.size(0), index.size(1), cells.size(2), cells.size(1), lists.fanout_bits},
        .index = lists_of(index, index.const_data_ptr<std::int64_t>()),
        .values = lists_of(lists.values, lists.values.const_data_ptr()),
        .weight = lists.weight,
        .cells = lists_of(cells, cells.mutable_data_ptr())};
    if (lists.weights.defined()) {
        problem.weights = lists_of(lists.weights, lists.weights.const_data_ptr());
    }
    at::Tensor sorted;
    at::Tensor order;
    if (kernels::needs_sorted_lists(call.executor, call.schedule.order)) {
        std::tie(sorted, order) = index.sort(/*stable=*/true, 1, false);
        problem.sorted_index = lists_of(sorted, sorted.const_data_ptr<std::int64_t>());
        problem.sorted_entries = lists_of(order, order.const_data_ptr<std::int64_t>());
    }
    const bool were_in_range = kernels::scatter(call.executor, call.schedule, problem);
    if (!cells.is_alias_of(target)) {
        target.copy_(cells.reshape(target.sizes()));
    }
    return were_in_range;
}

void check_range(const at::Tensor& index, std::int64_t least, std::int64_t end) {
    const bool is_plain =
        index.is_cpu() && index.is_contiguous() && index.scalar_type() == at::kLong;
    if (index.numel() == 0 ||
        (is_plain && kernels::all_within(index.const_data_ptr<std::int64_t>(), index.numel(), end,
                                         at::get_num_threads()))) {
        return;
    }
    if (!index.is_cpu()) {
        const at::Tensor each = unexpanded(index);
        at::_assert_async(each.ge(least).logical_and_(each.lt(end)).all(), "index out of bounds");
        return;
    }
    const auto [lowest, highest] = unexpanded(index).aminmax();
    const auto low = lowest.item<std::int64_t>();
    const auto high = highest.item<std::int64_t>();
    TORCH_CHECK_INDEX(low >= least && high < end, "index ", low < least ? low : high,
                      " is out of bounds for size ", end);
}

at::Tensor count_repeated(const at::Tensor& index) {
    const at::Tensor sorted = std::get<0>(index.sort(1));
    const auto count_equal_at_distance = [&](std::int64_t distance) {
        return sorted.slice(1, distance).eq(sorted.slice(1, 0, -distance)).sum();
    };
    // n equal neighbours hold n - 1 pairs at distance 1, and n - 2 at distance 2.
    return count_equal_at_distance(1).sub(count_equal_at_distance(2));
}

}  // namespace twinrun::probe

// The ops that send each value to the place in its plane that a max-pool chose.

#include <ATen/ops/zeros.h>

#include <algorithm>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"

namespace twinrun::probe {
namespace {

/// The first argument holds the values. `plane` gives the sizes of the result's last dimensions.
Results scatter_in_planes(const KernelCall& call, const at::Tensor& indices, c10::IntArrayRef plane,
                          bool overwrites) {
    const at::Tensor& values = call.tensor(0);
    const std::int64_t leading = values.dim() - std::ssize(plane);
    if (!floating_type_of(values.scalar_type()) || leading < 1 || leading > 2 ||
        indices.sizes() != values.sizes() || indices.scalar_type() != at::kLong ||
        indices.device() != values.device() || std::ranges::min(plane) < 0) {
        return {};
    }
    check_range(indices, 0, c10::multiply_integers(plane));
    Sizes sizes = values.sizes().slice(0, leading).vec();
    sizes.insert(sizes.end(), plane.begin(), plane.end());
    const at::Tensor result = at::zeros(sizes, values.options());
    scatter_into(call, result, leading, result.dim(),
                 {as_lists(indices, leading, values.dim()), as_lists(values, leading, values.dim()),
                  overwrites});
    // Of PyTorch's kernels, only the CPU's 2-d ones keep channels last.
    return {values.is_cpu() && plane.size() == 2 ? result.contiguous(values.suggest_memory_format())
                                                 : result};
}

}  // namespace

Results adaptive_max_pool_backward(std::int64_t rank, const KernelCall& call) {
    const at::Tensor& input = call.tensor(1);
    const std::int64_t leading = input.dim() - rank;
    if (leading < 1 || input.dim() != call.tensor(0).dim() ||
        input.sizes().slice(0, leading) != call.tensor(0).sizes().slice(0, leading)) {
        return {};
    }
    return scatter_in_planes(call, call.tensor(2), input.sizes().slice(leading), false);
}

Results max_unpool(KernelCall& call) {
    const auto plane = call.arguments[2].toIntVector();
    const std::size_t rank = call.arguments.size() == 3 ? 2 : 3;
    return plane.size() == rank ? scatter_in_planes(call, call.tensor(1), plane, true) : Results{};
}

at::Tensor contested_by_max_unpool(Arguments arguments) {
    const at::Tensor& indices = arguments[1].toTensor();
    const std::int64_t leading = indices.dim() - std::ssize(arguments[2].toIntVector());
    return leading < 0 ? at::Tensor() : count_repeated(as_lists(indices, leading, indices.dim()));
}

at::Tensor writers_of_max_unpool(Arguments arguments) {
    const at::Tensor& indices = arguments[1].toTensor();
    const auto plane = arguments[2].toIntVector();
    const at::Tensor lists = indices.flatten(indices.dim() - std::ssize(plane));
    Sizes sizes = lists.sizes().vec();
    sizes.back() = c10::multiply_integers(plane);
    return lists.new_zeros(sizes).scatter_add_(-1, lists, lists.new_ones(lists.sizes()));
}

}  // namespace twinrun::probe

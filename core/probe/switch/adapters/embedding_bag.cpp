// The backward of embedding_bag. CUDA sorts the indices for sums and means, so only maxima race.

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"

namespace twinrun::probe {

Results embedding_bag_backward(KernelCall& call) {
    const at::Tensor& gradient = call.tensor(0);
    const at::Tensor& bag_sizes = call.tensor(4);
    const at::Tensor& winners = call.tensor(5);
    const bool is_sparse = call.arguments[9].toBool();
    if (call.arguments[8].toInt() != embedding_bag_max_mode || is_sparse ||
        !floating_type_of(gradient.scalar_type()) || gradient.dim() != 2 ||
        winners.sizes() != gradient.sizes() || bag_sizes.dim() != 1 ||
        bag_sizes.size(0) < gradient.size(0)) {
        return {};
    }
    const at::Tensor is_empty = bag_sizes.slice(0, 0, gradient.size(0)).eq(0).unsqueeze(1);
    const at::Tensor result = gradient.new_zeros({call.arguments[6].toInt(), gradient.size(1)});
    scatter_into(call, result, 0, 1,
                 {winners.masked_fill(is_empty, -1).unsqueeze(0), gradient.unsqueeze(0)});
    return {result};
}

}  // namespace twinrun::probe

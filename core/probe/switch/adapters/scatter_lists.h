#pragma once

// Calls the scatter kernel with tensors.

#include "core/probe/switch/adapters/adapters.h"

namespace twinrun::probe {

using Sizes = std::vector<std::int64_t>;

/// Each tensor is groups × entries × columns. One that is the same for all groups or all columns
/// has size 1 or stride 0 in that dimension.
struct ScatterLists {
    at::Tensor index;
    at::Tensor values;
    bool overwrites = false;
    double weight = 1;
    at::Tensor weights;
    int fanout_bits = 0;
};

/// Reshapes to groups × entries × columns, where the dimensions [first, end) become the entries.
/// Copies only if no view can do that.
at::Tensor as_lists(const at::Tensor& tensor, std::int64_t first, std::int64_t end);

/// Changes `target` in place. Its dimensions [first, end) are the cells that the index counts.
/// Returns true only if every index was seen to be in range.
bool scatter_into(const KernelCall& call, const at::Tensor& target, std::int64_t first,
                  std::int64_t end, ScatterLists lists);

/// Throws unless every index is in [least, end). On a GPU it does not wait for the answer: as with
/// PyTorch's own kernels, a failed assertion shows in the next call that does wait.
void check_range(const at::Tensor& index, std::int64_t least, std::int64_t end);

/// Counts the indices that occur more than once within their list.
at::Tensor count_repeated(const at::Tensor& index);

}  // namespace twinrun::probe

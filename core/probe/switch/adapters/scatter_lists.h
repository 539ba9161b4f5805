#pragma once

// The scatter kernel in terms of tensors.

#include "core/probe/switch/adapters/adapters.h"

namespace twinrun::probe {

/// All are groups × entries × columns. A list that lanes share has size 1 or stride 0 there.
struct ScatterLists {
    at::Tensor index;
    at::Tensor values;
    bool overwrites = false;
    double weight = 1;
    at::Tensor weights;
    int fanout_bits = 0;
};

/// The dimensions [first, end) as the middle one of three. A copy if no view can do that.
at::Tensor around(const at::Tensor& tensor, std::int64_t first, std::int64_t end);

/// Changes `target` in place. Its dimensions [first, end) are the cells that the index counts.
void scatter_into(const KernelCall& call, const at::Tensor& target, std::int64_t first,
                  std::int64_t end, ScatterLists lists);

/// Throws unless every index is in [least, end). A GPU is not waited for: as with PyTorch's
/// own kernels, an assertion there fails the next call that does wait.
void check_range(const at::Tensor& index, std::int64_t least, std::int64_t end);

/// In how many places a list holds one index several times.
at::Tensor count_repeated(const at::Tensor& index);

}  // namespace twinrun::probe

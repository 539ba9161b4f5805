#pragma once

#include <algorithm>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/adapters.h"
#include "kernels/separable/axis_maps.h"

namespace twinrun::probe {

using Sizes = std::vector<std::int64_t>;

inline bool all_positive(c10::IntArrayRef sizes) {
    return std::ranges::all_of(sizes, [](std::int64_t size) { return size > 0; });
}

/// Fills in all but the axes. `leading` is 1 for tensors that start with channels, and 2 for those
/// that start with a batch and channels.
inline kernels::SeparableProblem problem_without_axes(const at::Tensor& source,
                                                      const at::Tensor& cells,
                                                      std::int64_t leading) {
    const auto dimension = [&](std::int64_t at) {
        return at < 0
                   ? kernels::PlaneDimension{}
                   : kernels::PlaneDimension{cells.size(at), source.stride(at), cells.stride(at)};
    };
    return {element_type_of(cells.scalar_type()), source.const_data_ptr(), cells.mutable_data_ptr(),
            dimension(leading - 2), dimension(leading - 1)};
}

/// Reads an argument such as a stride, in which one number may stand for all axes. Returns an empty
/// list if it has neither one number nor `rank` of them.
inline Sizes values_by_axis(const c10::IValue& list, std::size_t rank) {
    Sizes values = list.toIntVector();
    if (values.size() == 1) {
        values.resize(rank, values.front());
    }
    return values.size() == rank ? values : Sizes{};
}

}  // namespace twinrun::probe

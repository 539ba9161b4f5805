// cumsum over one long line. On CUDA each block looks back at the sums of the tiles before its own,
// and how it groups them depends on which of their blocks have finished. Here those sums are
// scattered.

#include <ATen/OpMathType.h>
#include <ATen/ops/arange.h>

#include "core/probe/read/tensor_types.h"
#include "core/probe/switch/adapters/scatter_lists.h"
#include "kernels/scan/scan.h"

namespace twinrun::probe {
namespace {

/// How many tiles a warp looks back over at once.
constexpr std::int64_t tiles_a_group = 32;

/// For each tile, the sum of all tiles before it. `sums` has whole groups, one in each row.
at::Tensor carries_of(const KernelCall& call, const at::Tensor& sums) {
    const kernels::ElementType type = element_type_of(sums.scalar_type());
    const std::int64_t groups = sums.size(0);
    // Shifted by one, so that each group's running sum is that of the groups before it.
    const at::Tensor before = sums.new_zeros({groups + 1});
    kernels::sum_tiles(call.executor, type, {sums.const_data_ptr(), sums.numel(), tiles_a_group},
                       before.slice(0, 1).mutable_data_ptr());
    const at::Tensor zero = sums.new_zeros({1});
    kernels::scan_tiles(call.executor, type, {before.const_data_ptr(), groups, groups},
                        zero.const_data_ptr(), before.mutable_data_ptr());

    // Within a group, each tile's sum goes to the tiles after it. An index of -1 goes nowhere.
    at::Tensor carries =
        before.slice(0, 0, groups).view({groups, 1, 1}).repeat({1, 1, tiles_a_group});
    const at::Tensor tiles = at::arange(tiles_a_group, sums.options().dtype(at::kLong));
    const at::Tensor index = tiles.unsqueeze(1).lt(tiles).to(at::kLong).sub(1);
    scatter_into(call, carries, 1, 2, {index.unsqueeze(0), sums.unsqueeze(2)});
    return carries;
}

}  // namespace

bool scans_one_long_line(Arguments arguments) {
    const at::Tensor& self = arguments[0].toTensor();
    const std::int64_t dimension = arguments[1].toInt();
    const auto type = arguments[2].toOptional<at::ScalarType>().value_or(self.scalar_type());
    return !at::isIntegralType(type, /*includeBool=*/true) && self.numel() > kernels::scan_tile &&
           dimension >= -self.dim() && dimension < self.dim() &&
           self.size(dimension) == self.numel();
}

Results cumsum(KernelCall& call) {
    const at::Tensor& self = call.tensor(0);
    const auto wanted = call.arguments[2].toOptional<at::ScalarType>().value_or(self.scalar_type());
    const auto type = floating_type_of(wanted);
    if (!type || !scans_one_long_line(call.arguments) ||
        (call.in_place && wanted != self.scalar_type())) {
        return {};
    }
    const at::Tensor values = self.to(wanted).contiguous();
    const kernels::ScannedLine line{values.const_data_ptr(), values.numel()};
    const at::Tensor sums = values.new_zeros(
        {kernels::ceil_div(line.tiles(), tiles_a_group), tiles_a_group}, at::toOpMathType(wanted));
    kernels::sum_tiles(call.executor, *type, line, sums.mutable_data_ptr());
    const at::Tensor carries = carries_of(call, sums);
    const at::Tensor result = values.new_empty(values.sizes());
    kernels::scan_tiles(call.executor, *type, line, carries.const_data_ptr(),
                        result.mutable_data_ptr());
    return {call.in_place ? self.copy_(result) : result};
}

}  // namespace twinrun::probe

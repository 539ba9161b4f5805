#pragma once

// An adapter translates the arguments of one PyTorch op into a call of one of twinrun's general
// kernels. docs/kernels.md says under which arguments each op races on CUDA.

#include <ATen/core/ivalue.h>

#include "kernels/device/executor.h"
#include "kernels/separable/axis_maps.h"

namespace twinrun::probe {

using Arguments = c10::ArrayRef<c10::IValue>;

/// Returns an undefined tensor if the argument is None.
inline at::Tensor optional_tensor(const c10::IValue& argument) {
    return argument.isTensor() ? argument.toTensor() : at::Tensor();
}

struct KernelCall {
    Arguments arguments;  ///< As in the op's schema, without out arguments.
    kernels::Executor executor;
    kernels::Schedule schedule;
    bool in_place = false;  ///< The result goes into the first argument.

    [[nodiscard]] const at::Tensor& tensor(std::size_t index) const {
        return arguments[index].toTensor();
    }

    /// Turns the shuffled order into the deterministic one unless CUDA races for these arguments,
    /// so that the emulation shows no race that a GPU would not have.
    void emulate_only_if(bool cuda_races) {
        if (!cuda_races && schedule.order == kernels::Order::shuffled) {
            schedule.order = kernels::Order::deterministic;
        }
    }
};

/// The op's results. An empty list leaves the call to PyTorch, either because it cannot race or
/// because its arguments are wrong and PyTorch has the better error message.
using Results = std::vector<at::Tensor>;

struct Adapter {
    std::function<Results(KernelCall& call)> run;

    /// For an op that overwrites cells, counts those that get several values. The count is a tensor
    /// on the op's device, and is undefined if the arguments rule such cells out.
    at::Tensor (*count_contested_cells)(Arguments arguments) = nullptr;
    /// Counts the values that the op writes to each cell of its result, which takes longer.
    at::Tensor (*count_writers)(Arguments arguments) = nullptr;
};

/// `op` is the dispatcher's name. All members are null for an op that is not switchable.
Adapter find_adapter(std::string_view op);

Results interpolation_backward(kernels::Filter filter, const KernelCall& call);
Results antialiased_backward(kernels::Filter filter, const KernelCall& call);
Results padding_backward(kernels::Border border, const KernelCall& call);
Results adaptive_avg_pool2d_backward(KernelCall& call);
Results adaptive_avg_pool3d_backward(KernelCall& call);
Results avg_pool3d_backward(KernelCall& call);
Results transposed_convolution(KernelCall& call);

Results max_unpool(KernelCall& call);
Results adaptive_max_pool_backward(std::int64_t rank, const KernelCall& call);
Results index_add(KernelCall& call);
Results scatter_add(KernelCall& call);
Results scatter_reduce(KernelCall& call);
Results embedding_bag_backward(KernelCall& call);
Results index_put(KernelCall& call);
Results grid_sampler_2d_backward(KernelCall& call);
Results cudnn_grid_sampler_backward(KernelCall& call);
Results nll_loss2d_forward(KernelCall& call);
Results ctc_loss_backward(KernelCall& call);
Results cumsum(KernelCall& call);
Results roi_align_backward(KernelCall& call);

/// Whether index_put's indices are sure to name no cell twice.
bool is_at_most_one_mask(c10::ArrayRef<c10::IValue> indices);

/// Whether CUDA shares this call of cumsum out among blocks, which then race. A call with several
/// lines scans each in a fixed order.
bool scans_one_long_line(Arguments arguments);

constexpr std::int64_t embedding_bag_max_mode = 2;

at::Tensor contested_by_max_unpool(Arguments arguments);
at::Tensor contested_by_index_put(Arguments arguments);
at::Tensor writers_of_max_unpool(Arguments arguments);
at::Tensor writers_of_index_put(Arguments arguments);

}  // namespace twinrun::probe

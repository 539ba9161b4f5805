#pragma once

// Adapters put an op's arguments in the terms of one of twinrun's general kernels.
// docs/kernels.md says under which arguments each op races on CUDA.

#include <ATen/core/ivalue.h>

#include <string_view>
#include <vector>

#include "kernels/device/executor.h"

namespace twinrun::probe {

using Arguments = c10::ArrayRef<c10::IValue>;

/// Undefined for None.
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

    /// Where CUDA does not race, its emulation must not either.
    void emulate_only_if(bool cuda_races) {
        if (!cuda_races && schedule.order == kernels::Order::shuffled) {
            schedule.order = kernels::Order::deterministic;
        }
    }
};

/// The op's results. None leaves the call to PyTorch: because it cannot race, or because its
/// arguments are wrong and PyTorch says best why.
using Results = std::vector<at::Tensor>;

struct Adapter {
    Results (*run)(KernelCall& call) = nullptr;

    /// For an op that overwrites: how many cells it aims several values at, as a tensor on the op's
    /// device. Undefined if there can be none.
    at::Tensor (*count_contested_cells)(Arguments arguments) = nullptr;
    /// How many values it aims at each cell of its result. Slower than the count.
    at::Tensor (*count_writers)(Arguments arguments) = nullptr;
};

/// By the dispatcher's name. All members are null for an op that is not switchable.
Adapter find_adapter(std::string_view op);

Results linear_backward(KernelCall& call);
Results cubic_backward(KernelCall& call);
Results reflection_pad_backward(KernelCall& call);
Results replication_pad_backward(KernelCall& call);
Results adaptive_avg_pool2d_backward(KernelCall& call);
Results adaptive_avg_pool3d_backward(KernelCall& call);
Results avg_pool3d_backward(KernelCall& call);
Results transposed_convolution(KernelCall& call);

Results max_unpool(KernelCall& call);
Results adaptive_max_pool2d_backward(KernelCall& call);
Results adaptive_max_pool3d_backward(KernelCall& call);
Results index_add(KernelCall& call);
Results scatter_add(KernelCall& call);
Results index_put(KernelCall& call);
Results grid_sampler_2d_backward(KernelCall& call);
Results cudnn_grid_sampler_backward(KernelCall& call);
Results nll_loss2d_forward(KernelCall& call);

at::Tensor contested_by_max_unpool(Arguments arguments);
at::Tensor contested_by_index_put(Arguments arguments);
at::Tensor writers_of_max_unpool(Arguments arguments);
at::Tensor writers_of_index_put(Arguments arguments);

}  // namespace twinrun::probe

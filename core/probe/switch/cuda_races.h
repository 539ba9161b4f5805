#pragma once

// The ops whose CUDA kernels race, by the documentation of torch.use_deterministic_algorithms and
// by the sources of PyTorch and torchvision. They are listed under the names that they have on a
// CPU.

#include "core/probe/switch/adapters/adapters.h"
#include "core/trace/step.h"

namespace twinrun::probe {

struct CudaRace {
    /// Whether a call with these arguments can race. In doubt, it can.
    bool (*applies)(Arguments arguments);
    /// If so, torch.use_deterministic_algorithms(True) uses it and does not refuse the op.
    bool has_deterministic_kernel = false;

    /// Whether the race is neither emulated nor switched off for a call that ran this kernel.
    [[nodiscard]] bool remains_after(const KernelChoice& choice) const {
        return choice.mode == KernelMode::stock &&
               !(has_deterministic_kernel && is_deterministic(choice));
    }
};

/// `op` is the dispatcher's name. Null if the op never races.
const CudaRace* find_cuda_race(std::string_view op);

}  // namespace twinrun::probe

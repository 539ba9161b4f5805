#pragma once

// What NVRTC compiles: a `run_kernel` for the argument of each kernel, and the entry that calls it.

#include "kernels/device/cuda/work_items.h"
#include "kernels/fingerprint/cuda/fingerprint_kernel.cuh"
#include "kernels/portable/cuda/product_kernel.cuh"
#include "kernels/portable/formula_functors.h"
#include "kernels/portable/sequences.h"
#include "kernels/scan/scan.h"
#include "kernels/scatter/box_taps.h"
#include "kernels/scatter/grid_taps.h"
#include "kernels/scatter/nll_pieces.h"
#include "kernels/scatter/scatter_functors.h"
#include "kernels/separable/separable_functors.h"

namespace twinrun::kernels::cuda {

template <class Functor>
void run_kernel(const WorkItems<Functor>& kernel) {
    const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
    for (std::int64_t item = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
         item < kernel.count; item += stride) {
        kernel.functor(item);
    }
}

}  // namespace twinrun::kernels::cuda

// Without __grid_constant__, each thread would copy an argument that it takes references into.
#define TWINRUN_DEFINE_ENTRY(name, Kernel)                             \
    extern "C" __global__ void __launch_bounds__(Kernel::most_threads) \
        name(const __grid_constant__ Kernel kernel) {                  \
        run_kernel(kernel);                                            \
    }

#pragma once

// The environment variables that can change which kernel an op runs.

#include "core/base/words.h"

namespace twinrun {

inline bool picks_cpu_kernels(std::string_view name) {
    return starts_with_one_of(name, {"ATEN_", "DNNL_", "MKL_", "OMP_", "ONEDNN_", "OPENBLAS_"});
}

inline bool picks_gpu_kernels(std::string_view name) {
    return starts_with_one_of(name, {"CUBLAS_", "CUBLASLT_", "CUDNN_", "NVIDIA_TF32_",
                                     "TORCH_ALLOW_TF32_", "TORCH_BLAS_", "TORCH_CUDNN_"});
}

}  // namespace twinrun

#pragma once

// Compiles the kernels with NVRTC, the CUDA compiler that comes with PyTorch as a library. It is
// therefore never newer than a driver that runs that PyTorch, and no toolkit is needed.

#include <span>
#include <string>

#include "kernels/device/cuda/runtime.h"

namespace twinrun::kernels::cuda {

/// Loads NVRTC through `library`, which is NVRTC itself or links it. Call it before the functions
/// below. If it throws, the message is a clause that names what is missing.
void load_compiler(const std::string& library);

/// Whether NVRTC can make code that a GPU of this architecture runs.
bool can_compile_for(int architecture);

/// Returns all that decides the result of `compile`, as text. The kernel cache uses it as its key.
std::string describe_compilation(KernelType kernel, int architecture);

struct CompiledKernel {
    std::string ptx;
    /// Empty for a GPU that is newer than NVRTC. Its driver then compiles the PTX.
    std::string machine_code;
};

CompiledKernel compile(KernelType kernel, int architecture);

struct SourceFile {
    const char* name;
    const char* text;
};

/// The headers that NVRTC reads. CMake puts their text into the library.
std::span<const SourceFile> gpu_sources();

}  // namespace twinrun::kernels::cuda

#pragma once

// twinrun's kernels, compiled from their own source for the host.

#include <string>

namespace twinrun::simulated {

struct OwnKernel {
    std::size_t argument_size;
    unsigned most_threads;
    void (*run)(const void* argument);
};

/// By the name of its entry in what NVRTC has compiled. Null for any other kernel.
const OwnKernel* find_own_kernel(const std::string& entry);

}  // namespace twinrun::simulated

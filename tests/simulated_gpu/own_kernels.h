#pragma once

// twinrun's kernels, compiled from their own source for the host.

#include <string>

namespace twinrun::simulated {

struct OwnKernel {
    std::size_t argument_size;
    unsigned most_threads;
    void (*run)(const void* argument);
};

/// Finds a kernel by its entry name in NVRTC's output. Returns null if it is not one of twinrun's.
const OwnKernel* find_own_kernel(const std::string& entry);

}  // namespace twinrun::simulated

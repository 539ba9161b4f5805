#pragma once

// As much of CUDA's language as twinrun's kernels use, so that their source compiles as plain C++.
// Include it after all standard headers, and before the kernels.

#include <bit>
#include <cstring>
#include <utility>

#include "tests/simulated_gpu/threads.h"

// NOLINTBEGIN: these names are CUDA's.
#define __CUDA_ARCH__ 900
#define __shared__ static
#define __syncthreads() twinrun::simulated::wait_for_block(__COUNTER__)
#define threadIdx (twinrun::simulated::place().thread)
#define blockIdx (twinrun::simulated::place().block)
#define blockDim (twinrun::simulated::place().threads)
#define gridDim (twinrun::simulated::place().blocks)

namespace twinrun::kernels {

struct uint4 {
    unsigned x, y, z, w;
};

// Threads take turns only at barriers and shuffles, so every access is atomic and in order.
inline void __threadfence() {}

template <class T>
T atomicAdd(T* cell, T value) {
    return std::exchange(*cell, *cell + value);
}

template <class T>
T atomicCAS(T* cell, T expected, T value) {
    return std::exchange(*cell, *cell == expected ? value : *cell);
}

inline unsigned atomicInc(unsigned* cell, unsigned last) {
    return std::exchange(*cell, *cell >= last ? 0 : *cell + 1);
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned>(std::uint64_t{a} * b >> 32);
}

template <class T>
T __ldcg(const T* address) {
    return *address;
}

template <class T>
T __ldg(const T* address) {
    simulated::note_load(address, sizeof(T));
    T value;
    std::memcpy(&value, address, sizeof(T));
    return value;
}

template <class T>
T __shfl_xor_sync(unsigned /*lanes*/, T value, int lane_mask) {
    return std::bit_cast<T>(simulated::exchange_in_warp(std::bit_cast<std::uint64_t>(value),
                                                        (threadIdx.x ^ lane_mask) % 32));
}

}  // namespace twinrun::kernels
// NOLINTEND

#pragma once

#include "kernels/device/elements.h"

namespace twinrun::kernels {

/// Returns the sum rounded to T, so a 16-bit cell is rounded after every addition.
template <class T>
T add_rounded(T cell, T value) {
    return narrow<T>(widen(cell) + widen(value));
}

/// This is defined in the .cpp file, because NVRTC has no <atomic>.
template <class T>
void atomic_add_on_host(T& cell, T value);

/// A plain store that other threads may race with.
template <class Bits>
void racing_store(Bits& cell, Bits value) {
#ifdef __CUDA_ARCH__
    cell = value;
#else
    __atomic_store_n(&cell, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
void atomic_add(T& cell, T value) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_floating_point_v<T>) {
        atomicAdd(&cell, value);
    } else {
        std::uint16_t seen = cell.bits;
        std::uint16_t expected = 0;
        do {
            expected = seen;
            seen = atomicCAS(&cell.bits, expected, add_rounded(T{expected}, value).bits);
        } while (seen != expected);
    }
#else
    atomic_add_on_host(cell, value);
#endif
}

}  // namespace twinrun::kernels

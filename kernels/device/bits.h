#pragma once

// The headers that CMakeLists.txt lists as `gpu_sources` are also compiled for GPUs, by NVRTC. They
// may use only as much of the standard library as cuda/standard_library.cuh provides.

#include <cstdint>
#include <cstring>

namespace twinrun::kernels {

template <class To, class From>
To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof(To));
    return to;
}

constexpr std::int64_t ceil_div(std::int64_t dividend, std::int64_t divisor) {
    return (dividend + divisor - 1) / divisor;
}

/// 2^64 divided by the golden ratio: its multiples stay as far apart as multiples can.
constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15;

/// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
constexpr std::uint64_t mix(std::uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

/// The value at `position` in the random stream that `seed` names.
constexpr std::uint64_t draw(std::uint64_t seed, std::uint64_t position) {
    return mix(seed + (position + 1) * golden_step);
}

}  // namespace twinrun::kernels

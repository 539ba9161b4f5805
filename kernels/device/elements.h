#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "kernels/device/bits.h"

namespace twinrun::kernels {

enum class ElementType : std::uint8_t {
    float16,
    bfloat16,
    float32,
    float64,
    int8,
    uint8,
    int16,
    int32,
    int64
};

// The 16-bit formats are converted in integer arithmetic, so that every device agrees on them.
struct Float16 {
    std::uint16_t bits;
};

struct BFloat16 {
    std::uint16_t bits;
};

/// The type in which elements of type T are multiplied and summed.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
using BitsOf = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

/// Written without a branch, which could keep the compiler from vectorising a loop around it.
template <class Bits>
Bits choose(bool condition, Bits if_true, Bits if_false) {
    return if_false ^ ((if_true ^ if_false) & (Bits{0} - Bits{condition}));
}

template <class T>
T widen(T value) {
    return value;
}

inline float widen(BFloat16 value) {
    return bit_cast<float>(std::uint32_t{value.bits} << 16);
}

inline float widen(Float16 value) {
    const std::uint32_t sign = (value.bits & 0x8000U) << 16;
    const std::uint32_t rest = value.bits & 0x7fffU;
    // Zero and subnormals are multiples of 2^-24.
    const auto small =
        bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(rest)) * 0x1p-24F);
    const std::uint32_t exponent_gap = choose(rest < 0x7c00, 127U - 15, 255U - 31);
    return bit_cast<float>(sign |
                           choose(rest < 0x0400, small, (rest << 13) + (exponent_gap << 23)));
}

/// Drops the lowest `count` bits, rounding to nearest and ties to even.
inline std::uint32_t round_off(std::uint32_t bits, std::uint32_t count) {
    return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

inline std::uint32_t float16_magnitude(std::uint32_t float_magnitude) {
    const std::uint32_t exponent = float_magnitude >> 23;
    const std::uint32_t normal = round_off(float_magnitude - ((127U - 15) << 23), 13);
    // Next to a half, floats are 2^-24 apart, so adding one rounds as the subnormals do.
    const std::uint32_t small =
        bit_cast<std::uint32_t>(bit_cast<float>(float_magnitude) + 0.5F) - 0x3f000000;
    return choose(exponent > 127 + 15, 0x7c00U, choose(exponent > 127 - 15, normal, small));
}

/// Rounds to T. Every NaN gets the same bits, because CPUs and GPUs produce different NaNs.
template <class T>
T narrow(Wide<T> value) {
    const auto bits = bit_cast<BitsOf<Wide<T>>>(value);
    const bool is_nan = std::isnan(value);
    if constexpr (std::is_same_v<T, double>) {
        return bit_cast<double>(choose<std::uint64_t>(is_nan, 0x7ff8000000000000, bits));
    } else if constexpr (std::is_same_v<T, float>) {
        return bit_cast<float>(choose(is_nan, 0x7fc00000U, bits));
    } else if constexpr (std::is_same_v<T, BFloat16>) {
        return {static_cast<std::uint16_t>(choose(is_nan, 0x7fc0U, round_off(bits, 16)))};
    } else {
        const std::uint32_t sign = (bits >> 16) & 0x8000;
        return {static_cast<std::uint16_t>(
            choose(is_nan, 0x7e00U, sign | float16_magnitude(bits & 0x7fffffff)))};
    }
}

template <class T>
T weighted(Wide<T> weight, T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return weight * value;  // A NaN is made canonical by the addition that follows.
    } else {
        return narrow<T>(weight * widen(value));
    }
}

/// Calls `visitor` with a value of the C++ type that `type` stands for.
template <class Visitor>
decltype(auto) visit_element(ElementType type, const Visitor& visitor) {
    switch (type) {
        case ElementType::float16:
            return visitor(Float16{});
        case ElementType::bfloat16:
            return visitor(BFloat16{});
        case ElementType::float32:
            return visitor(float{});
        case ElementType::float64:
            return visitor(double{});
        case ElementType::int8:
            return visitor(std::int8_t{});
        case ElementType::uint8:
            return visitor(std::uint8_t{});
        case ElementType::int16:
            return visitor(std::int16_t{});
        case ElementType::int32:
            return visitor(std::int32_t{});
        default:
            return visitor(std::int64_t{});
    }
}

inline int size_of(ElementType type) {
    return visit_element(type, [](auto element) { return static_cast<int>(sizeof(element)); });
}

}  // namespace twinrun::kernels

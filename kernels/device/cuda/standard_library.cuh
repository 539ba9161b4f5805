#pragma once

// All of the standard library that the kernels use, for NVRTC, which comes with none.

namespace std {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using size_t = unsigned long;

template <class A, class B>
constexpr bool is_same_v = false;
template <class A>
constexpr bool is_same_v<A, A> = true;

template <class T>
constexpr bool is_floating_point_v = is_same_v<T, float> || is_same_v<T, double>;

template <class T>
constexpr bool is_integral_v =
    is_same_v<T, int8_t> || is_same_v<T, uint8_t> || is_same_v<T, int16_t> ||
    is_same_v<T, int32_t> || is_same_v<T, int64_t>;

template <bool Condition, class IfTrue, class IfFalse>
struct conditional {
    using type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct conditional<false, IfTrue, IfFalse> {
    using type = IfFalse;
};
template <bool Condition, class IfTrue, class IfFalse>
using conditional_t = typename conditional<Condition, IfTrue, IfFalse>::type;

template <class T, size_t Size>
struct array {
    T elements[Size];

    constexpr T& operator[](size_t index) { return elements[index]; }
    constexpr const T& operator[](size_t index) const { return elements[index]; }
};

using ::abs;
using ::floor;
using ::fma;
using ::isnan;
using ::rint;
using ::sqrt;

}  // namespace std

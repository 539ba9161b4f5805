#pragma once

// Elementary functions from additions, multiplications, fused multiply-adds, divisions and square
// roots, which IEEE 754 rounds alike on every machine.
//
// They work in float64. `Target` is the type that the result will be rounded to, and only decides
// how long the series are. No function branches, so a compiler can vectorise a loop around any.

#include <array>
#include <cmath>

#include "kernels/device/elements.h"

namespace twinrun::kernels::portable {

// NOLINTBEGIN(modernize-use-std-numbers): NVRTC has no <numbers>, and some constants are cut short.

template <class T>
constexpr int terms(int for_float, int for_double) {
    return std::is_same_v<T, float> ? for_float : for_double;
}

inline double infinity() {
    return bit_cast<double>(0x7ff0000000000000ULL);
}

inline double not_a_number() {
    return bit_cast<double>(0x7ff8000000000000ULL);
}

template <class T>
T with_sign_of(T magnitude, T sign) {
    constexpr BitsOf<T> mask = BitsOf<T>{1} << (8 * sizeof(T) - 1);
    return bit_cast<T>((bit_cast<BitsOf<T>>(magnitude) & ~mask) |
                       (bit_cast<BitsOf<T>>(sign) & mask));
}

/// A NaN stays one.
template <class T>
T clamped(T x, T least, T most) {
    x = x < least ? least : x;
    return x > most ? most : x;
}

/// The sum of coefficient(k) * x^k over `First` <= k < `End`, divided by x^First, by Horner's rule.
template <int End, int First = 0, class T, class Coefficient>
T series(T x, Coefficient coefficient) {
    constexpr auto lowest = static_cast<T>(Coefficient()(First));
    if constexpr (First + 1 == End) {
        return lowest;
    } else {
        return std::fma(series<End, First + 1>(x, coefficient), x, lowest);
    }
}

constexpr double factorial(int n) {
    double product = 1;
    for (int factor = 2; factor <= n; ++factor) {
        product *= factor;
    }
    return product;
}

constexpr double alternating(int k) {
    return k % 2 == 0 ? 1 : -1;
}

/// A number as a sum of two, for twice the precision.
struct Parts {
    double high;
    double low;
};

/// Adding this to a small number rounds it to a whole one, which then stands in the lowest bits.
template <class T>
constexpr T rounding_shift = static_cast<T>(std::is_same_v<T, float> ? 0x1.8p23 : 0x1.8p52);

/// 2^n for a whole n, or 0 for the n just below the normal numbers.
template <class T>
T power_of_two(T n) {
    constexpr bool is_float = std::is_same_v<T, float>;
    return bit_cast<T>((bit_cast<BitsOf<T>>(n + rounding_shift<T>) + (is_float ? 127 : 1023))
                       << (is_float ? 23 : 52));
}

/// e^x as 2^exponent * (1 + fraction).
template <class T>
struct Exponential {
    T exponent;
    T fraction;
};

template <class Target, class T>
Exponential<T> split_exponential(T x, T low = 0) {
    constexpr auto log_2 = T(0x1.62e42fefa39efp-1);
    constexpr auto rest_of_log_2 = T(0x1.62e42fefa39efp-1 - log_2 + 0x1.abc9e3b39803fp-56);
    const T n = std::rint(x * T(0x1.71547652b82fep0));
    const T r = std::fma(n, -log_2, x);
    const T tail = std::fma(n, -rest_of_log_2, low);
    constexpr int length = std::is_same_v<T, float> ? 6 : terms<Target>(8, 12);
    const T whole = r + tail;
    const T rest = series<length>(whole, [](int k) { return 1 / factorial(k + 2); });
    return {n, r + std::fma(whole * whole, rest, tail)};
}

/// e^(x + low). This one also works in float32, since a softmax spends most of its time here.
template <class Target, class T>
T exponential(T x, T low = 0) {
    constexpr T limit = std::is_same_v<T, float> ? 104 : 746;
    const auto [n, fraction] = split_exponential<Target>(clamped(x, -limit, limit), low);
    // Two factors reach the subnormal numbers. A masked score gets a factor of zero, because some
    // CPUs take a hundred cycles to underflow.
    const T half = std::rint(n / 2);
    const T first = x < -limit ? 0 : power_of_two(half);
    return std::fma(fraction, first, first) * power_of_two(n - half);
}

template <class Target>
double exponential_minus_one(double x) {
    const auto [n, fraction] = split_exponential<Target>(clamped(x, -40.0, 710.0));
    const double half = power_of_two(n - 1);
    return n == 0 ? with_sign_of(fraction, x) : 2 * std::fma(fraction, half, half - 0.5);
}

template <class Target>
double hyperbolic_tangent(double x) {
    const auto [n, fraction] = split_exponential<Target>(2 * clamped(std::abs(x), 0.0, 20.0));
    const double scale = power_of_two(n);
    const double grown = std::fma(fraction, scale, scale - 1);
    return with_sign_of(grown / (grown + 2), x);
}

/// For a finite x above zero.
template <class Target>
Parts split_logarithm(double x) {
    const bool is_subnormal = x < 0x1p-1022;
    // The offset puts the mantissa between the square roots of 1/2 and of 2.
    constexpr std::uint64_t root_of_half = 0x3fe6a09e667f3bcd;
    const std::uint64_t bits = bit_cast<std::uint64_t>(is_subnormal ? x * 0x1p54 : x) +
                               (0x3ff0000000000000 - root_of_half);
    const double n = bit_cast<double>((bits >> 52) | 0x4330000000000000) - (0x1p52 + 1023) -
                     (is_subnormal ? 54 : 0);
    const double f = bit_cast<double>((bits & 0xfffffffffffff) + root_of_half) - 1;
    // log(1 + f) = 2 atanh(s), with s = f / (2 + f).
    const double s = f / (2 + f);
    const double rest_of_s = std::fma(-s, f, std::fma(-2.0, s, f)) * (1 - s) / 2;
    const double tail =
        s * s * s * series<terms<Target>(7, 12)>(s * s, [](int k) { return 2.0 / (2 * k + 3); });
    const double whole = n * 0x1.62e42fefa38p-1;  // This many bits of log(2) multiply exactly.
    const double sum = whole + 2 * s;
    const double low =
        (whole - sum + 2 * s) + std::fma(n, 0x1.ef35793c7673p-45, tail + 2 * rest_of_s);
    const double high = sum + low;
    return {high, sum - high + low};
}

/// The logarithm of zero, an infinity, a negative number or a NaN, or else `usual`.
inline double unless_special_logarithm(double x, double usual) {
    const double of_positive = x < infinity() ? usual : x;
    const double of_others = x == 0 ? -infinity() : not_a_number();
    return x > 0 ? of_positive : of_others;
}

template <class Target>
double logarithm(double x) {
    return unless_special_logarithm(x, split_logarithm<Target>(x).high);
}

template <class Target>
double logarithm_of_one_plus(double x) {
    const double sum = 1 + x;
    const Parts parts = split_logarithm<Target>(sum);
    const double result = parts.high + (parts.low + (x - (sum - 1)) / sum);
    return unless_special_logarithm(sum, with_sign_of(result, x));
}

template <class Target>
double power(double x, double y) {
    const double size = std::abs(x);
    const Parts parts = split_logarithm<Target>(size);
    const double high = y * unless_special_logarithm(size, parts.high);
    const double low = std::fma(y, parts.low, std::fma(y, parts.high, -high));
    auto result = exponential<Target>(high, std::abs(high) < 746 ? low : 0);
    result = size == 1 ? 1 : result;
    result = y == 0 ? 1 : result;
    const double of_whole_power = std::rint(y / 2) == y / 2 ? result : with_sign_of(result, x);
    const double of_negative = size < infinity() ? not_a_number() : result;
    const double of_other_power = x < 0 ? of_negative : result;
    const double signed_result = std::rint(y) == y ? of_whole_power : of_other_power;
    return x == 1 ? 1 : signed_result;
}

/// sin(x + quarter_turns * pi / 2). Beyond 2^50 the result is the same everywhere, but not right.
template <class Target>
double turned_sine(double x, int quarter_turns) {
    const double n = std::rint(x * 0x1.45f306dc9c883p-1);
    double r = std::fma(n, -0x1.921fb54442d18p0, x);
    r = std::fma(n, -0x1.1a62633145c07p-54, r);
    r = clamped(std::fma(n, 0x1.f1976b7ed8fbcp-110, r), -1.0, 1.0);
    constexpr int length = terms<Target>(5, 8);
    const double sine = std::fma(
        r * r * r,
        series<length>(r * r, [](int k) { return -alternating(k) / factorial(2 * k + 3); }), r);
    const double cosine =
        series<length + 2>(r * r, [](int k) { return alternating(k) / factorial(2 * k); });
    const double turns = n + quarter_turns;
    const double quadrant = turns - 4 * std::floor(turns / 4);
    const double size = quadrant == 2 * std::floor(quadrant / 2) ? sine : cosine;
    return quadrant < 2 ? size : -size;
}

template <class Target>
double arctangent(double x) {
    // atan(x) = turn + atan(r), with a turn of 0, pi/4 or pi/2 that leaves |r| below tan(pi/8).
    const double size = std::abs(x);
    const bool is_small = size < 0.4142135623730950;
    const bool is_large = size > 2.414213562373095;
    const double r_if_not_small = is_large ? -1 / size : (size - 1) / (size + 1);
    const double eighths_if_not_small = is_large ? 2 : 1;
    const double r = is_small ? size : r_if_not_small;
    const double eighths = is_small ? 0 : eighths_if_not_small;
    const double tail = r * r * r * series<terms<Target>(11, 21)>(r * r, [](int k) {
                            return -alternating(k) / (2 * k + 3);
                        });
    return with_sign_of(
        std::fma(eighths, 0x1.921fb54442d18p-1, r + std::fma(eighths, 0x1.1a62633145c07p-55, tail)),
        x);
}

/// Chebyshev fits of erfc(x) * e^(x^2) * (x + 4), in powers of (x - 4) / (x + 4). They reach to
/// x = 11 and 28, where erfc underflows in the two types.
template <class Target>
struct ErfcFit {
    constexpr double operator()(int k) const {
        const std::array<double, 12> for_float{
            1.0959956611758168,      -0.9765487413774884,    0.7732086751756402,
            -0.540853214040629,      0.33085261472916133,    -0.1740191436375887,
            0.07636602948027459,     -0.026332907674661423,  0.006206096891882916,
            -0.00030430661189366324, -0.0006484994680375087, 3.8892188960769496e-05};
        const std::array<double, 23> for_double{
            1.095995661000491,       -0.9765487290808821,    0.7732087022652374,
            -0.5408538313132201,     0.33085158787798813,    -0.17401093724044453,
            0.07638151490987771,     -0.02637005333230321,   0.0061120556492774555,
            -0.00028095893558087193, -0.0004550526455639654, 0.00017681319046764806,
            -3.635296646587849e-06,  -1.886213507131139e-05, 4.694619976583313e-06,
            1.4268525380407012e-06,  -8.46291501725211e-07,  -7.900030007324783e-08,
            1.2397022621920958e-07,  3.3863100022513686e-09, -1.5213206819950384e-08,
            -6.36903746253068e-10,   9.084541771213907e-10};
        return std::is_same_v<Target, float> ? for_float[k] : for_double[k];
    }
};

template <class Target>
double complementary_error(double x) {
    const auto size = clamped<double>(std::abs(x), 0, terms<Target>(11, 28));
    const double inverse = 1 / (size + 4);
    const double square = size * size;
    const double tail = series<terms<Target>(12, 23)>((size - 4) * inverse, ErfcFit<Target>()) *
                        inverse * exponential<Target>(-square, std::fma(-size, size, square));
    return x < 0 ? 2 - tail : tail;
}

constexpr double two_over_root_of_pi = 1.1283791670955126;

template <class Target>
double error_function(double x) {
    const double near_zero =
        x * series<terms<Target>(12, 18)>(x * x, [](int k) {
            return two_over_root_of_pi * alternating(k) / (factorial(k) * (2 * k + 1));
        });
    return std::abs(x) < 1 ? near_zero
                           : with_sign_of(1 - complementary_error<Target>(std::abs(x)), x);
}

/// One step of Halley's method towards erf(x) = y, for y from 0 to 1.
template <class Target>
double nearer_inverse_error(double x, double y) {
    const double miss =
        y < 0.5 ? error_function<Target>(x) - y : 1 - y - complementary_error<Target>(x);
    return x - miss / (two_over_root_of_pi * exponential<Target>(-x * x) + x * miss);
}

template <class Target>
double inverse_error(double y) {
    // Winitzki's approximation is within 0.2%, and each step triples the digits.
    const double size = std::abs(y);
    const double log = logarithm<Target>((1 - size) * (1 + size));
    const double centre = 4.330746750799873 + log / 2;
    double x = std::sqrt(std::abs(std::sqrt(centre * centre - log / 0.147) - centre));
    x = nearer_inverse_error<Target>(size < 1e-4 ? size / two_over_root_of_pi : x, size);
    x = nearer_inverse_error<Target>(x, size);
    if constexpr (std::is_same_v<Target, double>) {
        x = nearer_inverse_error<Target>(x, size);
    }
    return with_sign_of(size == 1 ? infinity() : x, y);
}

// NOLINTEND(modernize-use-std-numbers)

}  // namespace twinrun::kernels::portable

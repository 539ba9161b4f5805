#include "core/tensors/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace twinrun {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct FloatFormat {
    int fraction_bits;
    int lowest_exponent;  ///< Of normal numbers.
};

std::optional<FloatFormat> format_of(DType dtype) {
    switch (dtype) {
        case DType::float16:
            return FloatFormat{10, -14};
        case DType::bfloat16:
            return FloatFormat{7, -126};
        case DType::float32:
            return FloatFormat{23, -126};
        case DType::float64:
            return FloatFormat{52, -1022};
        default:
            return std::nullopt;
    }
}

/// How many positive numbers of the format are at most `magnitude`.
std::uint64_t rank_of(double magnitude, FloatFormat format) {
    const int exponent = std::max(std::ilogb(magnitude), format.lowest_exponent);
    return (static_cast<std::uint64_t>(exponent - format.lowest_exponent) << format.fraction_bits) +
           static_cast<std::uint64_t>(std::ldexp(magnitude, format.fraction_bits - exponent));
}

double decode_float16(std::uint16_t bits) {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    if (exponent == 31) {
        return fraction == 0 ? std::copysign(infinity, bits >> 15 != 0 ? -1 : 1) : std::nan("");
    }
    const double magnitude =
        exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 != 0 ? -magnitude : magnitude;
}

double decode_bfloat16(std::uint16_t bits) {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

template <class Stored>
Stored stored_at(const Tensor& tensor, std::int64_t index) {
    Stored value{};
    std::memcpy(&value, &tensor.bytes[index * sizeof(Stored)], sizeof(Stored));
    return value;
}

}  // namespace

std::int64_t element_count(const Tensor& tensor) {
    return static_cast<std::int64_t>(tensor.bytes.size() /
                                     std::max<std::size_t>(size_of(tensor.dtype), 1));
}

double value_at(const Tensor& tensor, std::int64_t index) {
    switch (tensor.dtype) {
        case DType::float16:
            return decode_float16(stored_at<std::uint16_t>(tensor, index));
        case DType::bfloat16:
            return decode_bfloat16(stored_at<std::uint16_t>(tensor, index));
        case DType::float32:
            return stored_at<float>(tensor, index);
        case DType::float64:
            return stored_at<double>(tensor, index);
        case DType::int8:
            return stored_at<std::int8_t>(tensor, index);
        case DType::int16:
            return stored_at<std::int16_t>(tensor, index);
        case DType::int32:
            return stored_at<std::int32_t>(tensor, index);
        case DType::int64:
            return static_cast<double>(stored_at<std::int64_t>(tensor, index));
        default:
            return stored_at<std::uint8_t>(tensor, index);
    }
}

std::uint64_t bits_at(const Tensor& tensor, std::int64_t index) {
    switch (size_of(tensor.dtype)) {
        case 2:
            return stored_at<std::uint16_t>(tensor, index);
        case 4:
            return stored_at<std::uint32_t>(tensor, index);
        case 8:
            return stored_at<std::uint64_t>(tensor, index);
        default:
            return stored_at<std::uint8_t>(tensor, index);
    }
}

double gap(double a, double b) {
    const double difference = std::abs(a - b);
    if (!std::isnan(difference)) {
        return difference;
    }
    return a == b || (std::isnan(a) && std::isnan(b)) ? 0 : infinity;
}

std::optional<int> fraction_bits(DType dtype) {
    const auto format = format_of(dtype);
    return format ? std::optional(format->fraction_bits) : std::nullopt;
}

std::optional<std::uint64_t> ulps_between(double a, double b, DType dtype) {
    const auto format = format_of(dtype);
    if (!format || !std::isfinite(a) || !std::isfinite(b)) {
        return std::nullopt;
    }
    const std::uint64_t rank_a = rank_of(std::abs(a), *format);
    const std::uint64_t rank_b = rank_of(std::abs(b), *format);
    if (std::signbit(a) != std::signbit(b)) {
        return rank_a + rank_b;
    }
    return std::max(rank_a, rank_b) - std::min(rank_a, rank_b);
}

}  // namespace twinrun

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

/// Calls `visit` with a value of the C++ type in which such elements are stored.
auto visit_dtype(DType dtype, const auto& visit) {
    return kernels::visit_element(element_type_of(dtype), visit);
}

template <class Stored>
double read_value(const Tensor& tensor, std::int64_t index) {
    Stored value{};
    std::memcpy(&value, &tensor.bytes[index * sizeof(Stored)], sizeof(Stored));
    return static_cast<double>(kernels::widen(value));
}

}  // namespace

kernels::ElementType element_type_of(DType dtype) {
    using enum kernels::ElementType;
    // In the order of DType.
    constexpr std::array types{uint8, float16, bfloat16, float32, float64, uint8,
                               int8,  uint8,   int16,    int32,   int64};
    static_assert(types.size() == names_of(DType{}).size());
    return types.at(static_cast<std::size_t>(dtype));
}

std::int64_t element_count(const Tensor& tensor) {
    return static_cast<std::int64_t>(tensor.bytes.size() /
                                     std::max<std::size_t>(size_of(tensor.dtype), 1));
}

double value_at(const Tensor& tensor, std::int64_t index) {
    return visit_dtype(tensor.dtype, [&]<class Stored>(Stored /*tag*/) {
        return read_value<Stored>(tensor, index);
    });
}

std::uint64_t bits_at(const Tensor& tensor, std::int64_t index) {
    return visit_dtype(tensor.dtype, [&]<class Stored>(Stored /*tag*/) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &tensor.bytes[index * sizeof(Stored)], sizeof(Stored));
        return bits;
    });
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
